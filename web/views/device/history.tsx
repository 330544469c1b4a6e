import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { api, type Finding, type Page, type Point, type Series, usePolling, useQuery } from "@/api";
import { ChartStack } from "@/charts";
import { Await, Tabs } from "@/components";
import { count, fixed, go, href, hrefWith, param, type Params } from "@/lib";
import { historyCharts } from "./history_charts";

const BUCKETS = 400;
const DAY_MS = 86_400_000;

type Range = [from: number, to: number];

function zoom(from: number, to: number): void {
  const text = (time: number): string => new Date(Math.max(time, 0)).toISOString();
  go(hrefWith({ days: null, since: text(from), until: text(Math.max(to, from + 1000)) }));
}

// These buttons do what dragging does, for touch screens and keyboards.
function ZoomButtons({ shown: [from, to] }: { shown: Range }): VNode {
  const span = to - from;
  const steps: [string, string, number, number][] = [
    ["Earlier", "←", -0.5, -0.5],
    ["Zoom out", "−", -0.5, 0.5],
    ["Zoom in", "+", 0.25, -0.25],
    ["Later", "→", 0.5, 0.5],
  ];
  return (
    <div class="tabs">
      {steps.map(([name, sign, start, end]) => (
        <button
          key={name}
          type="button"
          aria-label={name}
          title={name}
          onClick={() => zoom(from + start * span, to + end * span)}
        >
          {sign}
        </button>
      ))}
    </div>
  );
}

function Charts(props: {
  series: Series;
  findings: Finding[];
  range: Range | undefined;
  before: Point | undefined;
}): VNode {
  const { series, findings, range, before } = props;
  const points = useMemo(() => [...series.points].reverse(), [series]);
  const specs = useMemo(
    () => historyCharts(series, points, findings, range, before),
    [series, points, findings, range, before],
  );
  const open = (index: number): void =>
    go(href("runs", points[index]?.run_id, { series: series.id }));
  return (
    <div>
      <ChartStack specs={specs} onZoom={zoom} onOpen={open} />
      <p class="muted">
        {count(series.points_total, "run")}
        {points.length < series.points_total &&
          `, drawn from the ${fixed(points.length)} highest and lowest`}
        . Drag to zoom. Click a point to open its run.
      </p>
    </div>
  );
}

interface Props {
  deviceId: string;
  seriesId: number;
  findings: Finding[];
}

export function SeriesHistory({ deviceId, seriesId, findings }: Props): VNode {
  const [days, until] = [param("days") ?? "", param("until")];
  const recent = useMemo(() => {
    const start = Date.now() - Number(days) * DAY_MS;
    return Number(days) > 0 && start > 0 ? new Date(start).toISOString() : null;
  }, [days]);
  const since = recent ?? param("since");
  const url = (params: Params): string =>
    api(["devices", deviceId, "history"], { series: seriesId, ...params });
  const query = usePolling<Page<Series>>(url({ buckets: BUCKETS, since, until }), true);
  // The run before the range tells whether the range begins with a new driver.
  const earlier = useQuery<Page<Series>>(since ? url({ points: 1, until: since }) : null);
  const before = earlier.data?.items[0]?.points[0];

  const points = query.data?.items[0]?.points;
  const range = useMemo((): Range | undefined => {
    const newest = Date.parse(points?.[0]?.started_at ?? "") || 0;
    const from = Date.parse(since ?? "");
    const to = until ? Date.parse(until) : Math.max(Date.now(), newest);
    return from < to ? [from, to] : undefined;
  }, [since, until, points]);
  const [first, last] = [points?.at(-1), points?.at(0)];
  const shown =
    range ?? (first && last && [Date.parse(first.started_at), Date.parse(last.started_at) + 1000]);

  return (
    <div class="stack" aria-busy={query.isLoading}>
      <div class="row">
        <Tabs
          label="Time range"
          name="days"
          value={until ? null : days}
          options={[
            ["1", "Day"],
            ["7", "Week"],
            ["30", "Month"],
            ["", "All"],
          ]}
          reset={{ since: null, until: null }}
        />
        {shown && <ZoomButtons shown={shown} />}
      </div>
      <Await query={query}>
        {({ items: [series] }) =>
          series ? (
            <Charts series={series} findings={findings} range={range} before={before} />
          ) : (
            <p class="empty">No run in this time range.</p>
          )
        }
      </Await>
    </div>
  );
}
