import type uPlot from "uplot";
import { colour } from "@/lib";
import { drawAnnotations } from "./annotations";
import { xAxis, xRange, yAxis, yRange } from "./axes";
import { type ChartSpec, DASHES, type Line, toScale } from "./spec";

export interface Listeners {
  onPoint: (index: number | null) => void;
  onZoom?: (from: number, to: number) => void;
}

const MAX_DOTS = 60;
const REACH_PX = 24;
const MONTH_MS = 30 * 86_400_000;

// Returns the index pairs between which a line over time breaks: where nothing was measured for ten
// times the usual interval or a month, and that is wide enough to see.
function longGaps({ x }: ChartSpec, line: Line): [number, number][] {
  if (x.scale !== "time") return [];
  const known = line.values.flatMap((value, i) => (value === null ? [] : i));
  const pairs = known.slice(1).map((to, i): [number, number] => [known[i] ?? 0, to]);
  const length = ([from, to]: number[]): number =>
    (x.values[to ?? 0] ?? 0) - (x.values[from ?? 0] ?? 0);
  const usual = pairs.map(length).sort((a, b) => a - b)[(pairs.length - 1) >> 1] ?? 0;
  const limit = Math.max(Math.min(10 * usual, MONTH_MS), length([0, x.values.length - 1]) / 100);
  return pairs.filter((pair) => length(pair) > limit);
}

function seriesOf(spec: ChartSpec, line: Line): uPlot.Series {
  const stroke = colour(line.colour);
  if (line.stroke === "rings") {
    const points = { show: true, size: 7, width: 1.5, fill: colour("surface") };
    return { stroke, paths: () => null, points };
  }
  const isSparse = line.values.length <= MAX_DOTS;
  const gaps = longGaps(spec, line);
  return {
    stroke,
    width: isSparse ? 1.75 : 1,
    dash: DASHES[line.stroke ?? "solid"]?.map((length) => length * devicePixelRatio),
    // These replace uPlot's own gaps, so a missing value alone does not break the line.
    gaps: (plot) =>
      gaps.map(
        (pair) =>
          pair.map((i) => plot.valToPos(plot.data[0][i] ?? 0, "x", true)) as [number, number],
      ),
    points: {
      show: isSparse || line.values.filter((value) => value !== null).length === 1,
      // A run between two gaps has no line, so the ends of every gap get a dot.
      filter: (_plot, _series, show) => (show || gaps.length === 0 ? null : gaps.flat()),
      size: 4.5,
      fill: stroke,
    },
  };
}

// Finds the nearest point in x and y. By x alone, a dip among thousands could never be selected.
function nearestPoint(plot: uPlot, nearestInX: number): number {
  const { left = -1, top = -1 } = plot.cursor;
  let best = { index: nearestInX, distance: REACH_PX };
  Array.from(plot.data[0]).forEach((x, index) => {
    const dx = plot.valToPos(x, "x") - left;
    if (Math.abs(dx) > REACH_PX) return;
    for (const values of plot.data.slice(1)) {
      const y = values[index];
      const distance =
        typeof y === "number" ? Math.hypot(dx, plot.valToPos(y, "y") - top) : Infinity;
      if (distance < best.distance) best = { index, distance };
    }
  });
  return best.index;
}

export function dataOf({ x, y, lines }: ChartSpec): uPlot.AlignedData {
  return [
    x.values.map((value) => toScale(x, value)),
    ...lines.map((line) => line.values.map((value) => (value === null ? null : toScale(y, value)))),
  ];
}

export function optionsOf(
  spec: ChartSpec,
  width: number,
  { onPoint, onZoom }: Listeners,
): uPlot.Options {
  const zoom = (plot: uPlot): void => {
    const { left, width: dx } = plot.select;
    if (dx > 0) onZoom?.(plot.posToVal(left, "x"), plot.posToVal(left + dx, "x"));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  return {
    width,
    height: (spec.height ?? 260) + (spec.stack?.isLast === false ? 0 : 44),
    ms: 1,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    scales: {
      x: { time: spec.x.scale === "time", range: xRange(spec) },
      y: { range: yRange(spec) },
    },
    axes: [xAxis(spec), yAxis(spec)],
    series: [{}, ...spec.lines.map((line) => seriesOf(spec, line))],
    cursor: {
      y: false,
      points: { size: 9 },
      drag: { x: onZoom !== undefined, setScale: false, dist: 6 },
      dataIdx: (plot, series, nearestInX) =>
        series === 0 ? nearestPoint(plot, nearestInX) : (plot.cursor.idxs?.[0] ?? nearestInX),
      sync: spec.stack && {
        key: spec.stack.name,
        filters: { pub: (type) => type === "mousemove" || type === "mouseleave" },
      },
    },
    hooks: {
      drawAxes: [(plot) => drawAnnotations(plot, spec, "shapes")], // Shapes go under the lines.
      draw: [(plot) => drawAnnotations(plot, spec, "labels")],
      setSelect: [zoom],
      setCursor: [(plot) => onPoint(plot.cursor.idxs?.[0] ?? null)],
    },
  };
}
