import type { VNode } from "preact";
import type { Measurement, Run, RunVerdict } from "@/api";
import { Notice } from "@/components";
import {
  bandwidth,
  count,
  figure,
  fixed,
  humanize,
  isUnit,
  percent,
  seriesDetail,
  seriesName,
} from "@/lib";
import { describeWrongResult, isOnlyPowerCap, isWrong, LEFT_OUT } from "./measurement";

// These suites' summaries would only repeat their tables.
const NO_SUMMARY = ["health", "crossover", "compute", "hierarchy"];

function AgainstPeak({ run, measurement }: { run: Run; measurement: Measurement }): VNode | null {
  const share = measurement.percent_of_peak;
  const peak = run.device.peak_gb_per_s;
  // The device's peak is that of its memory, which says nothing about shared memory or L2.
  const isBandwidth =
    measurement.unit === "GB/s" && measurement.value !== null && !isUnit(measurement);
  if (share === null)
    return isBandwidth ? <p class="muted">No theoretical peak is known for this.</p> : null;
  return (
    <>
      <progress value={share} max={100} aria-hidden="true" />
      <p>
        <strong>{percent(share)}</strong> of the theoretical peak
        {isBandwidth && peak !== null && `, ${bandwidth(peak)}`}
        {isBandwidth && share > 100 && ". A cache can exceed the peak"}
      </p>
    </>
  );
}

// Covers the whole run, so that a wrong result in another measurement is not missed.
function Verification({ run: { measurements } }: { run: Run }): VNode {
  const wrong = measurements.filter(isWrong);
  const unchecked = measurements.filter((each) => each.verified === null).length;
  const all = count(measurements.length, "measurement");
  if (wrong[0]) {
    return (
      <Notice tone="failing">
        <strong>Wrong result</strong>
        {measurements.length > 1 && ` in ${fixed(wrong.length)} of ${all}`}.{" "}
        {describeWrongResult(wrong[0])}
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

export function Result(props: { run: Run; measurement: Measurement; verdict?: RunVerdict }): VNode {
  const { run, measurement, verdict } = props;
  const isNormalCap =
    verdict?.checks.some(({ code }) => code === "power_cap") &&
    isOnlyPowerCap(measurement.telemetry);
  // The table of units says what was left out, and the verdict that a power cap is normal.
  const notes = measurement.notes.filter(
    ({ code }) =>
      !(code === LEFT_OUT && isUnit(measurement)) && !(code === "throttled" && isNormalCap),
  );
  return (
    <section class="panel result" aria-label="Result">
      <div class="stack tight">
        <p>
          <strong>{seriesName(measurement)}</strong> {measurement.device_id && "on the CPU "}
          <small>{seriesDetail(measurement)}</small>
        </p>
        {isWrong(measurement) ? (
          <p class="muted">No speed is shown for a wrong result.</p>
        ) : (
          <>
            <p class="figure">{figure(measurement.value, measurement.unit)}</p>
            <AgainstPeak run={run} measurement={measurement} />
          </>
        )}
      </div>
      <div class="stack tight">
        <Verification run={run} />
        {notes.map(({ code, text }) => (
          <Notice key={code} tone="warning">
            {humanize(text)}
          </Notice>
        ))}
        {run.suite && !NO_SUMMARY.includes(run.suite) && run.summary && (
          <p>{humanize(run.summary.text)}</p>
        )}
      </div>
    </section>
  );
}
