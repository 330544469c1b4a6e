import type { Finding, Point, Series } from "@/api";
import { type Annotation, type ChartSpec, sensorCharts, type XAxis } from "@/charts";
import {
  change,
  commaList,
  dateTime,
  extent,
  figure,
  figureAxis,
  fixed,
  labelOf,
  seriesName,
  TIME_ZONE,
} from "@/lib";
import { isOpen } from "../findings/state";

function timeOf(point: Point): number {
  return Date.parse(point.started_at);
}

function references({ baseline, peers, unit }: Series): Annotation[] {
  const annotations: Annotation[] = [];
  if (baseline) {
    const name = `Current baseline, ${figure(baseline.centre, unit)}`;
    annotations.push({ kind: "band", name, colour: "line-1", ...baseline });
  }
  if (peers) {
    const name = `Median of ${fixed(peers.devices)} peers, ${figure(peers.median, unit)}`;
    annotations.push({ kind: "hline", name, colour: "muted", y: peers.median });
  }
  return annotations;
}

// A fault concerns every series of its device, and a slow or missing SM only some compute units.
function concerns({ series_id, evidence: { units } }: Finding, series: Series): boolean {
  if (series_id !== null) return series_id === series.id;
  return units.length === 0 || units.includes(`${series.benchmark} ${series.dtype}`.trim());
}

// Annotates the findings that concern the series, except those that were retracted.
function findingSpans(series: Series, findings: Finding[]): Annotation[] {
  return findings
    .filter((each) => concerns(each, series) && each.resolution !== "retracted")
    .map((each) => ({
      kind: "span",
      name: isOpen(each) ? "Open finding" : "Past finding",
      colour: isOpen(each) ? (each.affects_health ? "failing" : "warning") : "muted",
      from: Date.parse(each.first_seen_at),
      to: Date.parse(each.last_seen_at),
      text: labelOf(each.kind) + (each.change_pct === null ? "" : ` ${change(each.change_pct)}`),
    }));
}

function events(points: Point[], before: Point | undefined): Annotation[] {
  const annotations: Annotation[] = [];
  let driver = before?.driver;
  for (const point of points) {
    const x = timeOf(point);
    if (driver && point.driver && point.driver !== driver) {
      const text = `Driver ${point.driver}`;
      annotations.push({ kind: "vline", name: "Driver change", colour: "line-3", x, text });
    }
    driver = point.driver ?? driver;
    if (point.verified === false) {
      annotations.push({ kind: "vline", name: "Wrong result", colour: "failing", x, text: "✕" });
    }
  }
  return annotations;
}

function pointNote(point: Point | undefined): string {
  return commaList(
    point?.verified === false && "Wrong result",
    point?.contended && "Contended",
    point?.excluded && "Excluded",
    point?.driver && `Driver ${point.driver}`,
  );
}

// Returns a chart of the figure, then those of the sensors. `points` must be oldest first, and
// `before` is the run before them.
export function historyCharts(
  series: Series,
  points: Point[],
  findings: Finding[],
  range?: [number, number],
  before?: Point,
): ChartSpec[] {
  const x: XAxis = {
    values: points.map(timeOf),
    scale: "time",
    range,
    label: `Time (${TIME_ZONE})`,
    format: dateTime,
  };
  const figures = (wanted: boolean): (number | null)[] =>
    points.map((point) => (point.eligible === wanted ? point.value : null));
  const [from, to] = range ?? [x.values.at(0) ?? 0, x.values.at(-1) ?? 0];
  const found = findingSpans(series, findings).filter(
    (item) => "to" in item && item.to >= from && item.from <= to,
  );
  return [
    {
      name: `History of ${seriesName(series)}`,
      x,
      y: figureAxis(series, extent(points.map((point) => point.value))[1]),
      lines: [
        { name: "Run", values: figures(true), colour: "line-1" },
        { name: "Not counted", values: figures(false), colour: "muted", stroke: "rings" },
      ],
      annotations: [...references(series), ...found, ...events(points, before)],
      note: (index) => pointNote(points[index]),
    },
    ...sensorCharts(x, points),
  ];
}
