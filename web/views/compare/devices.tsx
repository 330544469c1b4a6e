import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  api,
  type DeviceRecord,
  type FleetDevice,
  type Overview,
  type Page,
  type Series,
  useQuery,
} from "@/api";
import { Await, DeviceSearch, Notice, Status, useTyped } from "@/components";
import { byImportance, deviceName, href, hrefWith, isComparable, param } from "@/lib";
import { Pair, type Side } from "./pair";
import { Verdicts } from "./verdicts";

const SUGGESTIONS = 6;

// Returns the newest eligible run of each device, in the most important series that both have.
function comparableRuns(ofA: Series[], ofB: Series[]): [string, string] | undefined {
  for (const a of byImportance(ofA)) {
    for (const b of ofB.filter((series) => isComparable(a, series))) {
      const [pointA, pointB] = [a, b].map(({ points }) => points.find((each) => each.eligible));
      if (pointA && pointB) return [pointA.run_id, pointB.run_id];
    }
  }
  return undefined;
}

function LatestRuns({ a, b }: Record<Side, string>): VNode {
  const recent = { points: 20, limit: 1000 };
  const historyA = useQuery<Page<Series>>(api(["devices", a, "history"], recent));
  const historyB = useQuery<Page<Series>>(api(["devices", b, "history"], recent));
  const runs = comparableRuns(historyA.data?.items ?? [], historyB.data?.items ?? []);
  if (runs) return <Verdicts a={runs[0]} b={runs[1]} />;
  return (
    <Await query={historyA.data ? historyB : historyA}>
      {() => (
        <Notice tone="unknown">
          These devices have no recent measurement in common. Run the same job on both.
        </Notice>
      )}
    </Await>
  );
}

function DeviceLinks({
  devices,
  side,
}: {
  devices: Pick<FleetDevice, "id" | "host" | "model" | "health">[];
  side?: Side;
}): VNode {
  return (
    <ul class="list">
      {devices.length === 0 && <li class="muted">There is no such device.</li>}
      {devices.map((device) => (
        <li key={device.id}>
          <a
            class="entry"
            href={side ? hrefWith({ [side]: device.id }) : href("devices", device.id)}
          >
            <span>
              <strong>{deviceName(device)}</strong> <small>{device.model}</small>
            </span>
            <Status health={device.health} />
          </a>
        </li>
      ))}
    </ul>
  );
}

// Until something is typed, this suggests devices of the same model as `other`, if there are any.
function Picker({ side, other }: { side: Side; other: DeviceRecord | undefined }): VNode {
  const [typed, setTyped] = useState("");
  const search = { q: useTyped(typed), list: "all", limit: SUGGESTIONS };
  const alike = useQuery<Overview>(
    other && !search.q ? api(["overview"], { ...search, model: other.model }) : null,
  );
  const hasAlike = alike.isLoading || alike.data?.listed.some(({ id }) => id !== other?.id);
  const all = useQuery<Overview>(hasAlike ? null : api(["overview"], search), { keep: true });
  return (
    <>
      <DeviceSearch value={typed} onInput={setTyped} />
      <Await query={hasAlike ? alike : all}>
        {({ listed }) => (
          <DeviceLinks devices={listed.filter(({ id }) => id !== other?.id)} side={side} />
        )}
      </Await>
    </>
  );
}

export function CompareDevices(): VNode {
  const [a, b] = [param("a"), param("b")];
  const devices = {
    a: useQuery<DeviceRecord>(a ? api(["devices", a]) : null),
    b: useQuery<DeviceRecord>(b ? api(["devices", b]) : null),
  };
  return (
    <>
      <Pair>
        {(side, other) =>
          param(side) ? (
            <Await query={devices[side]}>{(device) => <DeviceLinks devices={[device]} />}</Await>
          ) : (
            <Picker side={side} other={devices[other].data} />
          )
        }
      </Pair>
      {a && b && <LatestRuns a={a} b={b} />}
    </>
  );
}
