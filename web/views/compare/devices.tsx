import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  api,
  type DeviceRecord,
  type FleetDevice,
  type Overview,
  type Page,
  type Point,
  type Series,
  useQuery,
} from "@/api";
import { Await, DeviceSearch, Notice, Status, useTyped } from "@/components";
import {
  age,
  byImportance,
  count,
  deviceName,
  href,
  hrefWith,
  humanize,
  isComparable,
  param,
  sortByScore,
} from "@/lib";
import { Pair, type Side } from "./pair";
import { Verdicts } from "./verdicts";

const SUGGESTIONS = 6;
const DAY_MS = 86_400_000;
const RECENT_DAYS = 3;

function daysOld({ started_at }: Point): number {
  return (Date.now() - Date.parse(started_at)) / DAY_MS;
}

// Returns the newest eligible run of each device, in the most important series that both have
// measured recently or, failing that, in the one that they measured last.
function comparableRuns(ofA: Series[], ofB: Series[]): [Point, Point] | undefined {
  const pairs = byImportance(ofA).flatMap((a) =>
    ofB
      .filter((b) => isComparable(a, b))
      .flatMap((b): [Point, Point][] => {
        const [pointA, pointB] = [a, b].map(({ points }) => points.find((each) => each.eligible));
        return pointA && pointB ? [[pointA, pointB]] : [];
      }),
  );
  return sortByScore(pairs, (pair) => [
    -Math.floor(Math.max(...pair.map(daysOld), RECENT_DAYS)),
  ])[0];
}

// Says why a device may not be as its run shows it.
function Caveats({ name, id, run }: { name: string; id: string; run: Point }): VNode {
  const reason = useQuery<DeviceRecord>(api(["devices", id])).data?.health_reasons[0];
  return (
    <>
      {reason && reason.health !== "unknown" && (
        <Notice tone={reason.health}>
          <strong>{name} has a problem, which these runs may not show.</strong>{" "}
          {humanize(reason.text)}
        </Notice>
      )}
      {daysOld(run) > RECENT_DAYS && (
        <Notice tone="warning">
          Run {name} is from {age(run.started_at)}, and the device may have changed since.
        </Notice>
      )}
    </>
  );
}

function LatestRuns({ a, b }: Record<Side, string>): VNode {
  const recent = { points: 20, limit: 1000 };
  const historyA = useQuery<Page<Series>>(api(["devices", a, "history"], recent));
  const historyB = useQuery<Page<Series>>(api(["devices", b, "history"], recent));
  const runs = comparableRuns(historyA.data?.items ?? [], historyB.data?.items ?? []);
  if (runs) {
    const apart = Math.abs(daysOld(runs[0]) - daysOld(runs[1]));
    return (
      <Verdicts a={runs[0].run_id} b={runs[1].run_id}>
        <Caveats name="A" id={a} run={runs[0]} />
        <Caveats name="B" id={b} run={runs[1]} />
        {apart > RECENT_DAYS && (
          <Notice tone="warning">
            <strong>The runs are {count(Math.round(apart), "day")} apart.</strong> Run the same job
            on both.
          </Notice>
        )}
      </Verdicts>
    );
  }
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
