import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Measurement } from "../../api/types";
import { Chart } from "../../charts/chart";
import { type Line, type Mark, type Spec, stacked, type Stroke } from "../../charts/spec";
import { rate, withUnit } from "../../lib/format";
import { prose } from "../../lib/prose";
import { Panel } from "../../parts/layout";

type Timeline = Measurement["timeline"];
type Reading = Exclude<keyof Timeline[number], "throttle_reasons">;

function throttledStretches(timeline: Timeline): Mark[] {
  const stretches: (Mark & { kind: "stretch" })[] = [];
  timeline.forEach(({ at_s, throttle_reasons }, i) => {
    if (!throttle_reasons?.length) return;
    const last = stretches.at(-1);
    if (last && last.to === timeline[i - 1]?.at_s) last.to = at_s;
    else
      stretches.push({
        kind: "stretch",
        name: "Throttled",
        colour: "warning",
        from: at_s,
        to: at_s,
        text: "",
      });
  });
  return stretches;
}

function chartsOf({ timeline, telemetry }: Measurement): Spec[] {
  const x = {
    values: timeline.map(({ at_s }) => at_s),
    label: "Time since the start (s)",
    show: (s: number) => withUnit(s, "s", 1),
  };
  const line = (name: string, field: Reading, colour: string, stroke?: Stroke): Line => ({
    name,
    values: timeline.map((point) => point[field]),
    colour,
    stroke,
  });
  const sensor = (name: string, unit: string, lines: Line[], marks?: Mark[]): Spec => ({
    name,
    x,
    y: { label: `${name} (${unit})`, show: (value) => withUnit(value, unit), leastSpan: 0.2 },
    lines,
    marks,
    height: 120,
  });
  const limit = telemetry?.power_limit_w;
  return stacked("soak", [
    {
      name: "Bandwidth over time",
      x,
      y: { label: "Bandwidth (GB/s)", show: rate },
      lines: [line("Bandwidth", "gb_per_s", "line-1")],
      marks: throttledStretches(timeline),
      height: 200,
      remark: (index) => prose(timeline[index]?.throttle_reasons?.join(", ") ?? ""),
    },
    sensor("Temp.", "°C", [
      line("Die", "temperature_c", "line-2"),
      line("Memory", "memory_temperature_c", "line-4", "dashed"),
    ]),
    sensor("Clock", "MHz", [
      line("SM clock", "sm_clock_mhz", "line-3"),
      line("Memory clock", "memory_clock_mhz", "line-4", "dashed"),
    ]),
    sensor(
      "Power",
      "W",
      [line("Power", "power_w", "line-2")],
      limit ? [{ kind: "level", name: "Limit", colour: "muted", y: limit }] : [],
    ),
  ]);
}

export function Soak({ measurement }: { measurement: Measurement }): VNode {
  const specs = useMemo(() => chartsOf(measurement), [measurement]);
  return (
    <Panel title="Under sustained load">
      <div>
        {specs.map((spec) => (
          <Chart key={spec.name} spec={spec} />
        ))}
      </div>
    </Panel>
  );
}
