import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Measurement, Run } from "@/api";
import { Chart, type ChartSpec, type XAxis } from "@/charts";
import { Panel, Table } from "@/components";
import {
  ABSENT,
  bandwidth,
  commaList,
  distinct,
  extent,
  figureAxis,
  fixed,
  groupBy,
  hrefWith,
  labelOf,
  paramsText,
  seriesName,
  significant,
  size,
  sortByScore,
} from "@/lib";
import { isWrong, speedOf } from "./measurement";

const STROKES = ["solid", "dashed", "dotted"] as const;

export function sizeAxis(values: number[]): XAxis {
  return {
    values,
    scale: "log",
    label: "Size (elements)",
    format: (n) => `n = ${fixed(n)}`,
    tick: size,
  };
}

// A kernel is the measurements of a run that differ only in size and launch shape.
type Kernel = [name: string, measurements: Measurement[]];

function bestAt(measurements: Measurement[], n: number): Measurement | undefined {
  return sortByScore(
    measurements.filter((each) => each.n === n),
    (each) => [speedOf(each)],
  )[0];
}

// Tells whether the sweep found this block size as fast as the best one, within the noise.
function isTied({ summary }: Run, { n, variant, block_size: block }: Measurement): boolean {
  const best = summary?.sweep
    ?.find((each) => each.n === n)
    ?.best.find((each) => each.variant === variant);
  return best?.tied_block_sizes.includes(block ?? 0) ?? false;
}

// Each row is shaded on its own, since figures differ far more between sizes than between blocks.
function HeatMap({ run, kernel: [name, measurements] }: { run: Run; kernel: Kernel }): VNode {
  const blocks = distinct(measurements.flatMap((each) => each.block_size ?? []));
  const cell = (n: number, block: number): VNode => {
    const found = measurements.find((each) => each.n === n && each.block_size === block);
    if (!found?.value) return <td key={block}>{found && isWrong(found) ? "Wrong" : ABSENT}</td>;
    const best = bestAt(measurements, n) ?? found;
    const heat = Math.max((2 * speedOf(found)) / speedOf(best) - 1, 0) ** 3;
    const mark = found === best ? "best" : isTied(run, found) ? "tied" : undefined;
    return (
      <td key={block} class={mark} style={{ "--heat": heat }}>
        <a href={hrefWith({ m: run.measurements.indexOf(found) })} title={mark && labelOf(mark)}>
          {significant(found.value, 3)}
        </a>
      </td>
    );
  };
  return (
    <div class="heat stack tight">
      <h3>
        {name} <small>{measurements[0]?.unit}, by threads in a block</small>
      </h3>
      <Table name={name} head={["n", ...blocks.map((block) => `>${block}`)]}>
        {distinct(measurements.map((each) => each.n)).map((n) => (
          <tr key={n}>
            <th scope="row">{size(n)}</th>
            {blocks.map((block) => cell(n, block))}
          </tr>
        ))}
      </Table>
    </div>
  );
}

function varies(measurements: Measurement[], field: "n" | "block_size" | "dtype"): boolean {
  return new Set(measurements.map((each) => each[field])).size > 1;
}

function kernelsOf(measurements: Measurement[]): Kernel[] {
  const hasTypes = varies(measurements, "dtype");
  return [
    ...groupBy(measurements, (each) =>
      commaList(seriesName(each), hasTypes && each.dtype, paramsText(each)),
    ),
  ];
}

// Plots measurements of one unit and direction against their size.
function BySize({ run, measurements }: { run: Run; measurements: Measurement[] }): VNode | null {
  const [first] = measurements;
  const kernels = kernelsOf(measurements);
  if (!first || !kernels.some(([, own]) => varies(own, "n"))) return null;
  const sizes = distinct(measurements.map((each) => each.n)).filter((n) => n > 0);
  const isBandwidth = first.unit === "GB/s";
  const hasPeak = isBandwidth && measurements.some((each) => each.percent_of_peak !== null);
  const peak = hasPeak && run.device.peak_gb_per_s;
  const spec: ChartSpec = {
    name: `${isBandwidth ? "Bandwidth" : first.unit} by size`,
    x: sizeAxis(sizes),
    y: {
      ...figureAxis(first, extent(measurements.map((each) => each.value))[1]),
      scale: "from-zero",
    },
    lines: kernels.map(([name, own], i) => ({
      name,
      values: sizes.map((n) => bestAt(own, n)?.value ?? null),
      colour: `line-${(i % 4) + 1}`,
      stroke: STROKES[i % STROKES.length],
    })),
    annotations: peak
      ? [{ kind: "hline", name: `Theoretical peak, ${bandwidth(peak)}`, colour: "muted", y: peak }]
      : [],
  };
  const hasBlocks = kernels.some(([, own]) => varies(own, "block_size"));
  return (
    <Panel title={spec.name} aside={hasBlocks && <small>With the best block at each size</small>}>
      <Chart spec={spec} />
    </Panel>
  );
}

// Shows charts for any run in which a kernel has several sizes or block sizes.
export function Sweep({ run }: { run: Run }): VNode {
  // The same nodes are returned for the same run, so that its charts are not rebuilt.
  return useMemo(() => {
    const byUnit = [...groupBy(run.measurements, (each) => each.better + each.unit).values()];
    const withBlocks = byUnit.flatMap(kernelsOf).filter(([, own]) => varies(own, "block_size"));
    return (
      <>
        {byUnit.map((measurements, i) => (
          <BySize key={i} run={run} measurements={measurements} />
        ))}
        {withBlocks.length > 0 && (
          <Panel
            title="Size and block"
            aside={
              <small>
                Each size's best is boxed, and its ties are dashed. Stronger shades are closer to it
              </small>
            }
          >
            <div class="columns wide">
              {withBlocks.map((kernel, i) => (
                <HeatMap key={i} run={run} kernel={kernel} />
              ))}
            </div>
          </Panel>
        )}
      </>
    );
  }, [run]);
}
