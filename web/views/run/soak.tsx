import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Measurement, SoakSummary } from "@/api";
import { type Annotation, type ChartSpec, ChartStack, sensorCharts } from "@/charts";
import { Panel } from "@/components";
import { bandwidth, change, figure, humanize, withUnit } from "@/lib";
import { isOnlyPowerCap } from "./measurement";

type Timeline = Measurement["timeline"];

function throttledSpans(timeline: Timeline): Annotation[] {
  const spans: (Annotation & { kind: "span" })[] = [];
  timeline.forEach((point, i) => {
    const { at_s, throttle_reasons } = point;
    if (!throttle_reasons?.length) return;
    const [name, colour] = isOnlyPowerCap(point)
      ? ["At the power limit", "muted"]
      : ["Throttled", "warning"];
    const last = spans.at(-1);
    if (last?.name === name && last.to === timeline[i - 1]?.at_s) last.to = at_s;
    else spans.push({ kind: "span", name, colour, text: "", from: at_s, to: at_s });
  });
  return spans;
}

function teraflops(value: number): string {
  return figure(value, "TFLOP/s");
}

function chartsOf({ timeline, telemetry }: Measurement, unit = "Compute"): ChartSpec[] {
  const x = {
    values: timeline.map(({ at_s }) => at_s),
    label: "Time since the start (s)",
    format: (s: number) => withUnit(s, "s", 1),
  };
  return [
    {
      name: "Bandwidth over time",
      x,
      y: { label: "Bandwidth (GB/s)", format: bandwidth },
      lines: [
        { name: "Bandwidth", values: timeline.map((each) => each.gb_per_s), colour: "line-1" },
      ],
      annotations: throttledSpans(timeline),
      height: 200,
      note: (index) => humanize(timeline[index]?.throttle_reasons?.join(", ") ?? ""),
    },
    {
      name: "Compute rate over time",
      x,
      y: { label: "Compute (TFLOP/s)", format: teraflops, minSpan: 0.1 },
      lines: [{ name: unit, values: timeline.map((each) => each.tflop_per_s), colour: "line-1" }],
      height: 200,
    },
    ...sensorCharts(x, timeline, telemetry?.power_limit_w),
  ];
}

function Rates({ summary }: { summary: SoakSummary }): VNode {
  const { compute } = summary;
  return (
    <div class="stack tight">
      <p>
        Bandwidth: <strong>{change(summary.change_pct)}</strong>, from{" "}
        {bandwidth(summary.initial_gb_per_s)} to {bandwidth(summary.sustained_gb_per_s)}.
      </p>
      {compute && (
        <p>
          Compute in {compute.unit}: <strong>{change(compute.change_pct)}</strong>, from{" "}
          {teraflops(compute.initial_tflop_per_s)} to {teraflops(compute.sustained_tflop_per_s)}.
        </p>
      )}
    </div>
  );
}

export function Soak(props: { measurement: Measurement; summary: SoakSummary | null }): VNode {
  const { measurement, summary } = props;
  const unit = summary?.compute?.unit;
  const specs = useMemo(() => chartsOf(measurement, unit), [measurement, unit]);
  return (
    <Panel title="Under sustained load">
      {summary && <Rates summary={summary} />}
      <ChartStack specs={specs} />
    </Panel>
  );
}
