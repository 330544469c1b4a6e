import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, type DeviceRecord, type Finding, type Page, useMay, usePolling } from "@/api";
import { Await, PageHead, ShowMore } from "@/components";
import { count, groupBy, href, naturalOrder, param, sortByScore } from "@/lib";
import { UnfinishedJobs } from "../device/retest";
import { ProblemCard, problemsOf } from "../findings/problems";
import { InMaintenance } from "../maintenance/maintenance";
import { DeviceActions } from "../selection/actions";
import { Cards } from "./cards";

const FIRST_CARDS = 24;

// Puts the cards in the order of their slots, then the node's own device, then retired devices. A
// CPU that was never measured is left out beside GPUs, since every service reports one.
function arrange(devices: DeviceRecord[]): DeviceRecord[] {
  const hasGpus = devices.some(({ kind }) => kind === "gpu");
  const slot = ({ pci_address: address, id }: DeviceRecord): string => `${address ?? ""} ${id}`;
  return sortByScore(
    devices
      .filter((each) => each.kind !== "cpu" || each.last_run_at !== null || !hasGpus)
      .sort((a, b) => naturalOrder(slot(a), slot(b))),
    ({ retired, kind }) => [!retired, kind === "gpu", kind === "cpu"],
  );
}

function Host({ host, devices }: { host: string; devices: DeviceRecord[] }): VNode {
  const [ticked, setTicked] = useState<string[]>([]);
  const findings = usePolling<Page<Finding>>(
    api(["findings"], { host, state: "open,acknowledged", limit: 1000 }),
  );
  const tick = (id: string): void =>
    setTicked((old) => (old.includes(id) ? old.filter((each) => each !== id) : [...old, id]));
  const selected = devices.filter(({ id }) => ticked.includes(id));
  const rows = Math.max(Number(param("rows")) || 0, FIRST_CARDS);
  const reasons = devices.flatMap((device) => device.health_reasons);
  const mayAct = useMay("submit");
  return (
    <>
      <PageHead
        title={host}
        aside={
          mayAct && (
            <>
              <small role="status">
                {selected.length > 0 ? `${count(selected.length, "device")} ticked` : "Whole host"}
              </small>
              <DeviceActions devices={selected.length > 0 ? selected : devices} />
            </>
          )
        }
      >
        <span>{count(devices.length, "device")}</span>
        <a href={href("findings", null, { host, state: "all" })}>All findings</a>
        <span>Percentages compare a card with the median of the others of its model here.</span>
      </PageHead>
      {[...groupBy(devices, (device) => device.maintenance?.id)].map(
        ([id, [device]]) => device && <InMaintenance key={id} device={device} />,
      )}
      <Cards
        devices={devices.slice(0, rows)}
        findings={findings.data?.items ?? []}
        ticked={ticked}
        onTick={mayAct ? tick : undefined}
      />
      <ShowMore shown={rows} of={devices.length} />
      <UnfinishedJobs filter={{ host }} />
      <Await query={findings}>
        {({ items }) =>
          problemsOf(items).map((problem) => (
            <ProblemCard key={problem.id} problem={problem} reasons={reasons} showsDevice />
          ))
        }
      </Await>
    </>
  );
}

export function HostView({ name }: { name: string }): VNode {
  const query = usePolling<Page<DeviceRecord>>(
    api(["devices"], { host: name, retired: "any", limit: 1000 }),
  );
  return (
    <Await query={query}>
      {({ items }) =>
        items.length > 0 ? (
          <Host host={name} devices={arrange(items)} />
        ) : (
          <PageHead title={name}>No device has reported from this host.</PageHead>
        )
      }
    </Await>
  );
}
