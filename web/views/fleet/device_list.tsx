import type { VNode } from "preact";
import type { Overview } from "@/api";
import { Advice, affectsText, Panel, ShowMore, Status, TimeAgo } from "@/components";
import { change, count, deviceName, extent, href, humanize, param, type Params } from "@/lib";
import { adviceOf, mainReason } from "./reasons";

const FIRST_ROWS = 6;
const MAX_ROWS = 1000;
// Two more rows take no more room than the "Show more" button.
const SPARE_ROWS = 2;

function isSearch(): boolean {
  return ["q", "health", "action", "retired"].some(param);
}

function wantedRows(): number {
  const rows = Math.floor(Number(param("rows")));
  return Math.min(rows > 0 ? rows : FIRST_ROWS, MAX_ROWS - SPARE_ROWS);
}

// Returns what the list asks of the overview.
export function listParams(): Params {
  return { list: isSearch() ? "all" : null, limit: wantedRows() + SPARE_ROWS };
}

function Row({ device }: { device: Overview["listed"][number] }): VNode {
  const reason = mainReason(device);
  const rest = device.health_reasons.filter((each) => each !== reason);
  const related = rest.filter((each) => each.primary_id && each.primary_id === reason?.finding_id);
  const others = rest.filter((each) => !each.primary_id);
  const [loss] = extent([reason, ...related].map((each) => each?.change_pct));
  const notes = [
    affectsText(reason?.affects ?? []),
    related.length > 0 && `${count(related.length, "more finding")} with the same cause`,
    others.length > 0 && `And ${count(others.length, "more reason")}`,
  ].filter(Boolean);
  return (
    <li>
      <a class="device-row" href={href("devices", device.id)}>
        <Status health={device.health} />
        <span class="name">
          <strong>{deviceName(device)}</strong> <small>{device.model}</small>
        </span>
        <span class="reason">
          {reason && humanize(reason.text)} {notes.length > 0 && <small>{notes.join(". ")}.</small>}{" "}
          {device.acknowledged && <span class="chip">Acknowledged</span>}
          {device.maintenance_until && <span class="chip">In maintenance</span>}
          <Advice of={adviceOf(device)} />
        </span>
        <span class="number">
          {Number.isFinite(loss) && <strong>{change(loss)}</strong>}{" "}
          <small>{device.last_run_at && <TimeAgo time={device.last_run_at} />}</small>
        </span>
      </a>
    </li>
  );
}

// Lists the devices that need attention, or all of them if they are the result of a search.
export function DeviceList({ fleet }: { fleet: Overview }): VNode {
  const { listed, listed_total: total, only_in_incidents: inIncidents } = fleet;
  const rows = listed.length === total ? listed : listed.slice(0, wantedRows());
  return (
    <Panel title={isSearch() ? "Devices" : "Needs attention"}>
      {fleet.devices === 0 && <p class="muted">No device matches.</p>}
      {fleet.devices > 0 && total + inIncidents === 0 && (
        <Status health="healthy">No device needs attention.</Status>
      )}
      {inIncidents > 0 && (
        <p class="muted">Not listed: {count(inIncidents, "device")} with only an incident above.</p>
      )}
      <ol class="list">
        {rows.map((device) => (
          <Row key={device.id} device={device} />
        ))}
      </ol>
      {listed.length < MAX_ROWS ? (
        <ShowMore shown={rows.length} of={total} />
      ) : (
        <p class="muted">Narrow the filter to see the rest of {count(total, "device")}.</p>
      )}
    </Panel>
  );
}
