import type { VNode } from "preact";
import { api, type DeviceRecord } from "@/api";
import { Download, HostLink, Panel, Properties, TimeAgo } from "@/components";
import { bandwidth, bytes, percent, withUnit } from "@/lib";
import { DeleteButton } from "./delete";

export function Heartbeat({ device: { heartbeat: beat } }: { device: DeviceRecord }): VNode | null {
  if (!beat?.interval_s) return null;
  return (
    <Panel title="Last heartbeat">
      <Properties
        of={{
          Received: <TimeAgo time={beat.received_at} />,
          Every: withUnit(beat.interval_s, "s", beat.interval_s < 10 ? 1 : 0),
          "In use": beat.in_use !== null && (beat.in_use ? "Yes" : "No"),
          "Last run skipped": beat.skipped?.reason,
        }}
      />
    </Panel>
  );
}

export function About({ device }: { device: DeviceRecord }): VNode {
  return (
    <Panel
      title="About"
      aside={
        <>
          <Download
            class="button"
            url={api(["devices", device.id, "evidence"])}
            file={`${device.id}-evidence.json`}
          >
            ↓ Warranty evidence
          </Download>
          {!device.local && <DeleteButton id={device.id} />}
        </>
      }
    >
      <Properties
        of={{
          [device.kind === "gpu" ? "UUID" : "Id"]: device.id,
          Host: <HostLink host={device.host} />,
          Serial: device.serial,
          Driver: device.driver,
          "Node version": device.heartbeat?.version,
          "PCI address": device.pci_address,
          Architecture: device.architecture,
          [device.kind === "gpu" ? "SMs" : "Threads"]: device.processors,
          Memory: bytes(device.memory_bytes),
          Cache: bytes(device.cache_bytes),
          "Theoretical peak": bandwidth(device.peak_gb_per_s),
          "Expected in an add":
            device.expected_percent_of_peak &&
            `${percent(device.expected_percent_of_peak)} of peak`,
          ECC: device.ecc !== null && (device.ecc ? "On" : "Off"),
          "MIG profile": device.mig_profile,
          Card: device.card_id,
        }}
      />
    </Panel>
  );
}
