import type { VNode } from "preact";
import {
  api,
  type Distribution,
  type Fleet,
  type FleetDevice,
  type Overview,
  useQuery,
} from "@/api";
import { type Bar, Histogram } from "@/charts";
import { Await, Icon } from "@/components";
import { count, deviceName, figure, figureAxis, fixed, href, shortId } from "@/lib";
import { ModelPanels } from "./model_panels";

// Reading every figure of a large fleet takes seconds, and distributions change slowly.
const RELOAD_MS = 60_000;

function DistributionChart({ group, all }: { group: Distribution; all: FleetDevice[] }): VNode {
  const { label, factor } = figureAxis(group, group.median);
  // The bins that are ten times more or less than the median would flatten all the others.
  const near = group.bins.filter(
    (bin) => bin.to >= group.median / 10 && bin.from / 10 <= group.median,
  );
  const far = near.reduce((left, bin) => left - bin.devices, group.devices);
  const bars = near.map(({ from, to, devices, slow, slowest_id: id }): Bar => {
    const others = slow > 1 ? `, and ${fixed(slow - 1)} more` : "";
    const slowest = all.find((device) => device.id === id);
    const name = id && `Slow: ${slowest ? deviceName(slowest) : shortId(id)}${others}`;
    const flag = name && (
      <a href={href("devices", id)} title={name} aria-label={name}>
        <Icon health="warning" />
      </a>
    );
    return { from, to, count: devices, marked: slow, flag };
  });
  const slow = group.bins.reduce((sum, bin) => sum + bin.slow, 0);
  return (
    <>
      <p class="meta">
        <span>
          Median <strong>{figure(group.median, group.unit)}</strong>
        </span>
        <span>{count(group.devices, "device")}</span>
        {slow > 0 && (
          <span>
            <Icon health="warning" /> {fixed(slow)} slow
          </span>
        )}
        {far > 0 && <span>{fixed(far)} off the scale</span>}
      </p>
      {bars.length > 0 && (
        <Histogram
          bars={bars}
          label={`Last run, ${label}`}
          factor={factor}
          noun="device"
          median={group.median}
          minSpan={0.02}
        />
      )}
    </>
  );
}

// Shows a histogram for each group of peers that has more than one device.
export function Distributions({ fleet }: { fleet: Overview }): VNode {
  const query = useQuery<Fleet>(api(["fleet"]), { every: RELOAD_MS });
  // App shows a single notice for a lost connection.
  if (!query.data && !query.error?.status) return <p class="loading">Loading the distributions…</p>;
  const named = [...fleet.listed, ...fleet.map.groups.flatMap(({ devices }) => devices)];
  return (
    <Await query={query}>
      {({ models }) => (
        <ModelPanels
          models={models.filter(({ model }) => fleet.models.includes(model))}
          isShown={(group) => group.devices > 1}
        >
          {(group) => <DistributionChart group={group} all={named} />}
        </ModelPanels>
      )}
    </Await>
  );
}
