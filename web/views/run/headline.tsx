import type { VNode } from "preact";
import type { Measurement, Run } from "../../api/types";
import { count, fixed, percent, rate } from "../../lib/format";
import { seriesDetail, seriesName } from "../../lib/naming";
import { prose } from "../../lib/prose";
import { Notice } from "../../parts/loaded";
import { describeMismatch, isWrong, showFigure } from "./measurement";

// Suites whose summary would only repeat their tables.
const SHOWN_IN_FULL = ["health", "crossover"];

function AgainstPeak({ run, measurement }: { run: Run; measurement: Measurement }): VNode | null {
  const share = measurement.percent_of_peak;
  if (share === null) {
    return measurement.gb_per_s === null ? null : (
      <p class="muted">No theoretical peak is known for this.</p>
    );
  }
  return (
    <div class="stack tight">
      <div class="meter" aria-hidden="true">
        <i style={{ width: `${Math.min(share, 100)}%` }} />
      </div>
      <p>
        <strong>{percent(share)}</strong> of the theoretical peak
        {run.device.peak_gb_per_s !== null && `, ${rate(run.device.peak_gb_per_s)}`}
        {share > 100 && ". More than the peak comes from a cache"}
      </p>
    </div>
  );
}

// Of the whole run, so that a wrong result is not missed for being in another measurement.
function Verification({ run: { measurements } }: { run: Run }): VNode {
  const wrong = measurements.filter(isWrong);
  const unchecked = measurements.filter((each) => each.verified === null).length;
  const all = count(measurements.length, "measurement");
  if (wrong[0]) {
    return (
      <Notice tone="failing">
        <strong>Wrong result</strong>
        {measurements.length > 1 && ` in ${fixed(wrong.length)} of ${all}`}.{" "}
        {wrong[0].mismatch && describeMismatch(wrong[0].mismatch)}
      </Notice>
    );
  }
  if (unchecked > 0) {
    const which = unchecked < measurements.length ? `${fixed(unchecked)} of ${all}` : "this run";
    return (
      <Notice tone="unknown">
        <strong>Not verified.</strong> Nothing checked the results of {which}.
      </Notice>
    );
  }
  return (
    <Notice tone="healthy">
      <strong>Verified.</strong> {measurements.length > 1 ? `All ${all}` : "It"} gave the right
      results.
    </Notice>
  );
}

export function Headline({ run, measurement }: { run: Run; measurement: Measurement }): VNode {
  return (
    <section class="panel headline" aria-label="Result">
      <div class="stack tight">
        <p>
          <strong>{seriesName(measurement)}</strong> {measurement.device_id && "on the CPU "}
          <small>{seriesDetail(measurement)}</small>
        </p>
        {isWrong(measurement) ? (
          <p class="muted">The speed of a wrong result means nothing, so none is shown.</p>
        ) : (
          <>
            <p class="figure">{showFigure(measurement)}</p>
            <AgainstPeak run={run} measurement={measurement} />
          </>
        )}
      </div>
      <div class="stack tight">
        <Verification run={run} />
        {run.contended && !measurement.notes.some(({ code }) => code === "contended") && (
          <Notice tone="warning">
            Another process was using the GPU, so this run counts toward no verdict.
          </Notice>
        )}
        {measurement.notes.map(({ code, text }) => (
          <Notice key={code} tone="warning">
            {prose(text)}
          </Notice>
        ))}
        {run.suite && !SHOWN_IN_FULL.includes(run.suite) && run.summary && (
          <p>{prose(run.summary.text)}</p>
        )}
      </div>
    </section>
  );
}
