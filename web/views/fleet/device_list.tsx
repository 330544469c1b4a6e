import type { VNode } from "preact";
import type { RosterEntry } from "../../api/types";
import { change, count } from "../../lib/format";
import { deviceName } from "../../lib/naming";
import { prose } from "../../lib/prose";
import { href } from "../../lib/router";
import { Panel } from "../../parts/layout";
import { Ago, More } from "../../parts/links";
import { Status } from "../../parts/status";
import { byUrgency, isAcknowledged, isInIncident } from "./roster";

const FIRST_ROWS = 6;

function Row({ device }: { device: RosterEntry }): VNode {
  const [reason, ...others] = device.health_reasons;
  return (
    <li>
      <a class="device-row" href={href("devices", device.id)}>
        <Status health={device.health} />
        <span class="who">
          <strong>{deviceName(device)}</strong> <small>{device.model}</small>
        </span>
        <span class="why">
          {reason && prose(reason.text)}{" "}
          {others.length > 0 && <small>And {count(others.length, "more reason")}.</small>}{" "}
          {isAcknowledged(device) && <span class="chip">Acknowledged</span>}
        </span>
        <span class="number">
          {typeof reason?.change_pct === "number" && <strong>{change(reason.change_pct)}</strong>}{" "}
          <small>{device.last_run_at && <Ago time={device.last_run_at} />}</small>
        </span>
      </a>
    </li>
  );
}

// Those that need attention; or all that a search found.
export function DeviceList(props: {
  devices: RosterEntry[];
  isSearch: boolean;
  rows: number;
}): VNode {
  const { devices, isSearch } = props;
  const unwell = devices.filter((device) => device.health !== "healthy");
  const listed = byUrgency(isSearch ? devices : unwell.filter((device) => !isInIncident(device)));
  const folded = isSearch ? 0 : unwell.length - listed.length;
  const asked = props.rows > 0 ? props.rows : FIRST_ROWS;
  // The button would take as much room as the last rows.
  const rows = listed.length <= asked + 2 ? listed.length : asked;
  return (
    <Panel title={isSearch ? "Devices" : "Needs attention"}>
      {devices.length === 0 && <p class="muted">No device matches.</p>}
      {devices.length > 0 && listed.length + folded === 0 && (
        <Status health="healthy">Nothing does: all are healthy.</Status>
      )}
      {folded > 0 && (
        <p class="muted">Not listed: {count(folded, "device")} with only an incident above.</p>
      )}
      <ol class="list">
        {listed.slice(0, rows).map((device) => (
          <Row key={device.id} device={device} />
        ))}
      </ol>
      <More shown={rows} of={listed.length} />
    </Panel>
  );
}
