import type { VNode } from "preact";
import type { Run } from "@/api";
import { Status } from "@/components";
import {
  dateTime,
  deviceName,
  figure,
  href,
  missingSms,
  otherTools,
  runName,
  seriesName,
} from "@/lib";
import { hasSlowSms, isWrong, mainMeasurement } from "./measurement";

interface Props {
  linkTo?: (run: Run) => string; // The default is the run's page.
  showsDevice?: boolean;
}

function Row({ run, linkTo, showsDevice }: Props & { run: Run }): VNode {
  const main = mainMeasurement(run);
  return (
    <a class="entry" href={linkTo?.(run) ?? href("runs", run.id)}>
      <span>
        <strong>{runName(run)}</strong>{" "}
        {otherTools(run).map((tool) => (
          <span key={tool} class="chip">
            {tool}
          </span>
        ))}{" "}
        <small>
          {dateTime(run.started_at)}
          {showsDevice && ` on ${deviceName(run.device)}`}
        </small>
      </span>
      <span class="row">
        {run.excluded && <span class="chip">Excluded</span>}
        {run.contended && <span class="chip">Contended</span>}
        {run.measurements.some(hasSlowSms) && <Status health="warning">Slow SM</Status>}
        {run.measurements.some((each) => missingSms(each, run) > 0) && (
          <Status health="warning">Missing SMs</Status>
        )}
        {main && isWrong(main) ? (
          <Status health="failing">Wrong result</Status>
        ) : (
          <>
            {run.error && <span class="chip">Cut short</span>}
            {main && <small>{seriesName(main)}</small>}
            {main && <span class="number">{figure(main.value, main.unit)}</span>}
          </>
        )}
      </span>
    </a>
  );
}

export function RunList({ runs, ...rest }: Props & { runs: Run[] }): VNode {
  return (
    <ol class="list">
      {runs.map((run) => (
        <li key={run.id}>
          <Row run={run} {...rest} />
        </li>
      ))}
    </ol>
  );
}
