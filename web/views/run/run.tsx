import type { VNode } from "preact";
import { api } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Measurement, Run } from "../../api/types";
import { dateTime, duration, percent, rate, words } from "../../lib/format";
import { runName, seriesDetail, seriesName } from "../../lib/naming";
import { href, hrefWith } from "../../lib/router";
import { Exclusion } from "../../parts/decision";
import { Download } from "../../parts/download";
import { PageHead, Panel, Table } from "../../parts/layout";
import { DeviceLink, LabelChips } from "../../parts/links";
import { Loaded, Notice } from "../../parts/loaded";
import { Status } from "../../parts/status";
import { Conditions } from "./conditions";
import { Crossings } from "./crossover";
import { Headline } from "./headline";
import { headlineOf, isWrong } from "./measurement";
import { Roundtrips } from "./roundtrip";
import { Samples } from "./samples";
import { MemoryMap } from "./scan";
import { Soak } from "./soak";
import { Sweep } from "./sweep";

// Chosen by what the run holds, so that one from another tool or with no suite gets its picture too.
function Picture({ run, measurement }: { run: Run; measurement: Measurement }): VNode {
  if (run.summary?.crossover?.sizes.length) return <Crossings crossover={run.summary.crossover} />;
  if (measurement.timeline.length > 0) return <Soak measurement={measurement} />;
  if (measurement.regions.length > 0) return <MemoryMap regions={measurement.regions} />;
  return (
    <>
      <Sweep run={run} />
      <Roundtrips measurements={run.measurements} />
    </>
  );
}

function Measurements({ run, chosen }: { run: Run; chosen: Measurement }): VNode {
  const hasNotes = run.measurements.some((each) => each.notes.length > 0);
  const head = ["What", ">Bandwidth", ">Of peak", ">Median time", ...(hasNotes ? ["Notes"] : [])];
  return (
    <Panel title="Measurements" aside={<small>Choose one to see its samples</small>}>
      <Table name="Measurements" head={head} stacks>
        {run.measurements.map((each, i) => (
          <tr key={i} aria-current={each === chosen}>
            <th scope="row">
              <a href={hrefWith({ m: i, about: null })}>
                {seriesName(each)}
                {each.device_id && " on the CPU"}
              </a>{" "}
              <small>{seriesDetail(each)}</small>
            </th>
            <td class="number">
              {isWrong(each) ? <Status health="failing">Wrong</Status> : rate(each.gb_per_s)}
            </td>
            <td class="number">{percent(each.percent_of_peak)}</td>
            <td class="number">{duration(isWrong(each) ? null : each.time_ms?.median)}</td>
            {hasNotes && (
              <td class="remarks muted">{each.notes.map(({ code }) => words(code)).join(", ")}</td>
            )}
          </tr>
        ))}
      </Table>
    </Panel>
  );
}

function Head({ run }: { run: Run }): VNode {
  return (
    <PageHead
      title={runName(run)}
      aside={
        <>
          {["csv", "json"].map((format) => (
            <Download
              key={format}
              isButton
              url={api(["runs", run.id], { format })}
              file={`${run.id}.${format}`}
              label={`Download as ${format.toUpperCase()}`}
            >
              ↓ {format.toUpperCase()}
            </Download>
          ))}
          <a class="button" href={href("compare", null, { b: run.id })}>
            Compare
          </a>
          <Exclusion runId={run.id} isExcluded={run.excluded} />
        </>
      }
    >
      <DeviceLink {...run.device} />
      <span>{run.device.model}</span>
      <span>{dateTime(run.started_at)}</span>
      <LabelChips labels={run.labels} />
    </PageHead>
  );
}

function Details({ run, params }: { run: Run; params: URLSearchParams }): VNode {
  const { measurements, error } = run;
  const chosen =
    measurements[Number(params.get("m") ?? NaN)] ??
    measurements.find((each) => each.benchmark === params.get("about")) ??
    headlineOf(run);
  return (
    <>
      <Head run={run} />
      {run.excluded && (
        <Notice tone="unknown">
          <strong>Excluded.</strong> This run counts toward no verdict. {run.exclusion_comment}
        </Notice>
      )}
      {error && (error.code !== "wrong_result" || !chosen) && (
        <Notice tone="warning">
          <strong>Cut short.</strong> {error.detail}
        </Notice>
      )}
      {chosen && (
        <>
          <Headline run={run} measurement={chosen} />
          <Picture run={run} measurement={chosen} />
          {measurements.length > 1 && <Measurements run={run} chosen={chosen} />}
          <div class="columns wide">
            {!isWrong(chosen) && <Samples measurement={chosen} />}
            <Conditions run={run} measurement={chosen} />
          </div>
        </>
      )}
    </>
  );
}

export function RunView({ id, params }: { id: string; params: URLSearchParams }): VNode {
  const query = useQuery<Run>(api(["runs", id]));
  return <Loaded query={query}>{(run) => <Details run={run} params={params} />}</Loaded>;
}
