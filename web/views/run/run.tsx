import type { VNode } from "preact";
import { api, type Measurement, type Query, type Run, type RunVerdict, useQuery } from "@/api";
import {
  Await,
  DeviceLink,
  Download,
  ExcludeButton,
  LabelChips,
  LinkButton,
  Notice,
  PageHead,
  Panel,
  Status,
  Table,
} from "@/components";
import {
  dateTime,
  duration,
  href,
  hrefWith,
  isUnit,
  labelOf,
  listWithAnd,
  param,
  percent,
  runName,
  seriesDetail,
  seriesName,
} from "@/lib";
import { RunUnits } from "../compute/compute";
import { Hierarchy } from "../compute/hierarchy";
import { Roofline } from "../compute/roofline";
import { SmMap } from "../compute/sm_map";
import { Conditions, Details } from "./conditions";
import { Crossings } from "./crossover";
import { isWrong, mainMeasurement } from "./measurement";
import { Result } from "./result";
import { ResultCell } from "./result_cell";
import { Roundtrips } from "./roundtrip";
import { Samples } from "./samples";
import { MemoryMap } from "./scan";
import { Soak } from "./soak";
import { Sweep } from "./sweep";
import { RATINGS, Verdict } from "./verdict";

// Picks charts by the run's content, not its suite, so that imported runs get them too.
function RunCharts({ run, measurement }: { run: Run; measurement: Measurement }): VNode {
  if (run.summary?.crossover?.sizes.length) return <Crossings crossover={run.summary.crossover} />;
  if (run.summary?.hierarchy?.length) return <Hierarchy run={run} />;
  // A soak's timeline stays while one of its units is chosen.
  const soak = (isUnit(measurement) ? run.measurements : [measurement]).find(
    ({ timeline }) => timeline.length > 0,
  );
  if (soak) return <Soak measurement={soak} summary={run.summary?.soak ?? null} />;
  if (measurement.regions.length > 0) return <MemoryMap regions={measurement.regions} />;
  return (
    <>
      <Sweep run={run} />
      <Roundtrips measurements={run.measurements} />
    </>
  );
}

function SlowMark({ rating }: { rating?: RunVerdict["rating"] }): VNode | false {
  return (
    (rating === "bad" || rating === "warning") && <Status health={RATINGS[rating][0]}>Slow</Status>
  );
}

// Lists all but the compute units, which have a table of their own.
function Measurements(props: {
  run: Run;
  chosen: Measurement;
  verdict?: RunVerdict;
}): VNode | null {
  const { run, chosen, verdict } = props;
  const rows = [...run.measurements.entries()].filter(([, each]) => !isUnit(each));
  if (rows.length === 0) return null;
  const hasNotes = rows.some(([, each]) => each.notes.length > 0);
  const hasTimes = rows.some(([, each]) => each.time_ms ?? each.percent_of_peak);
  const head = [
    "What",
    ">Result",
    ...(hasTimes ? [">Of peak", ">Median time"] : []),
    ...(hasNotes ? ["Notes"] : []),
  ];
  return (
    <Panel title="Measurements" aside={<small>Click one to see it in detail</small>}>
      <Table name="Measurements" head={head} stacked>
        {rows.map(([i, each]) => (
          <tr key={i} aria-current={each === chosen}>
            <th scope="row">
              <a href={hrefWith({ m: i })}>
                {seriesName(each)}
                {each.device_id && " on the CPU"}
              </a>{" "}
              <small>{seriesDetail(each)}</small>{" "}
              {!isWrong(each) && <SlowMark rating={verdict?.measurements[i]?.rating} />}
            </th>
            <ResultCell measurement={each} />
            {hasTimes && <td class="number">{percent(each.percent_of_peak)}</td>}
            {hasTimes && (
              <td class="number">{duration(isWrong(each) ? null : each.time_ms?.median)}</td>
            )}
            {hasNotes && (
              <td class="notes muted">{each.notes.map(({ code }) => labelOf(code)).join(", ")}</td>
            )}
          </tr>
        ))}
      </Table>
    </Panel>
  );
}

function Head({ run }: { run: Run }): VNode {
  const tools = new Set(
    run.measurements.flatMap(({ tool }) => (tool === "vecbench" ? [] : (tool ?? []))),
  );
  return (
    <PageHead
      title={runName(run)}
      aside={
        <>
          {["csv", "json"].map((format) => (
            <Download
              key={format}
              class="button"
              url={api(["runs", run.id], { format })}
              file={`${run.id}.${format}`}
              aria-label={`Download as ${format.toUpperCase()}`}
            >
              ↓ {format.toUpperCase()}
            </Download>
          ))}
          <LinkButton to={href("compare", null, { b: run.id })} text="Compare" />
          <ExcludeButton runId={run.id} isExcluded={run.excluded} />
        </>
      }
    >
      <DeviceLink {...run.device} />
      <span>{run.device.model}</span>
      <span>{dateTime(run.started_at)}</span>
      {tools.size > 0 && <span>Measured by {listWithAnd([...tools])}</span>}
      {run.command && (
        <span>
          Command <code>{run.command}</code>
        </span>
      )}
      <LabelChips labels={run.labels} />
    </PageHead>
  );
}

// Returns the measurement that the URL names, by position or by series, or else a worst one.
function chosenMeasurement(run: Run, verdict?: RunVerdict): Measurement | undefined {
  const mainWith = (field: "series_id" | "rating", value: unknown): Measurement | undefined =>
    mainMeasurement({
      ...run,
      measurements: run.measurements.filter((_, i) => verdict?.measurements[i]?.[field] === value),
    });
  return (
    run.measurements[Number(param("m") ?? NaN)] ??
    mainWith("series_id", Number(param("series"))) ??
    mainWith("rating", "bad") ??
    mainWith("rating", "warning") ??
    mainMeasurement(run)
  );
}

function RunPage({ run, judged }: { run: Run; judged: Query<RunVerdict> }): VNode {
  const { measurements, error } = run;
  const verdict = judged.data;
  const chosen = chosenMeasurement(run, verdict);
  return (
    <>
      <Head run={run} />
      {run.excluded ? (
        <Notice tone="unknown">
          <strong>Excluded{run.excluded_by && ` by ${run.excluded_by}`}.</strong> This run counts
          toward no verdict. {run.exclusion_comment}
        </Notice>
      ) : (
        <Await query={judged}>
          {(found) => <Verdict run={run} verdict={found} chosen={chosen} />}
        </Await>
      )}
      {error && (error.code !== "wrong_result" || !chosen) && (
        <Notice tone="warning">
          <strong>Cut short.</strong> {error.detail}
        </Notice>
      )}
      {chosen && !judged.isLoading && (
        <>
          <Result run={run} measurement={chosen} verdict={verdict} />
          <RunCharts run={run} measurement={chosen} />
          {measurements.length > 1 && <Measurements run={run} chosen={chosen} verdict={verdict} />}
          {measurements.some(isUnit) && <RunUnits run={run} chosen={chosen} />}
          <SmMap run={run} />
          <Roofline run={run} />
          <div class="columns wide">
            {!isWrong(chosen) && <Samples measurement={chosen} />}
            <Details measurement={chosen} />
            <Conditions run={run} measurement={chosen} />
          </div>
        </>
      )}
    </>
  );
}

export function RunView({ id }: { id: string }): VNode {
  const query = useQuery<Run>(api(["runs", id]));
  const judged = useQuery<RunVerdict>(query.data ? api(["runs", id, "verdict"]) : null);
  return <Await query={query}>{(run) => <RunPage run={run} judged={judged} />}</Await>;
}
