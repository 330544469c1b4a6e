import type { VNode } from "preact";
import { api, type Finding, type Run, useQuery } from "@/api";
import { ExcludeButton, Panel, Properties, TextWithCode } from "@/components";
import {
  change,
  dateTime,
  figure,
  href,
  humanize,
  labelOf,
  nameSms,
  percent,
  quantity,
  seriesLabel,
} from "@/lib";
import { useRules } from "../rules/rules";

const REFERENCES = {
  history: "Baseline before",
  peers: "Peers' median",
  expected: "Expected for the model",
};

// Returns the names of the rules that a finding rests on. A fault's events each name one.
export function ruleNamesOf({ evidence }: Finding): string[] {
  const names = evidence.events.map(({ code, detail }) =>
    code === "xid" ? `xid_${/Xid (\d+)/.exec(detail)?.[1] ?? ""}` : code,
  );
  return [...new Set([evidence.rule ?? [], names].flat())];
}

// Returns what was seen and what it was compared with: a speed, or for a rule a reading.
function levelsOf({ kind, evidence }: Finding): Record<string, string> {
  const { against, baseline, level, unit, threshold } = evidence;
  if (kind !== "degraded") {
    return {
      [REFERENCES[against ?? "history"]]: figure(baseline, unit),
      "Slow level": figure(level, unit),
    };
  }
  return {
    Reading: quantity(level, unit),
    "Compared with": quantity(baseline === threshold ? null : baseline, unit),
  };
}

function Figures({ finding }: { finding: Finding }): VNode {
  const { evidence, series } = finding;
  const names = ruleNamesOf(finding);
  const rules = (useRules(names.length > 0).data?.items ?? []).filter(({ name }) =>
    names.includes(name),
  );
  return (
    <>
      {rules.map(({ name, description }) => (
        <p key={name}>
          Rule{" "}
          <a href={href("rules", name)}>
            <strong>{name}</strong>
          </a>
          : <TextWithCode text={description} />
        </p>
      ))}
      <Properties
        of={{
          Series: series && seriesLabel(series),
          Slow: evidence.sms.length > 0 && nameSms(evidence.sms),
          Units: evidence.units.join(", "),
          ...levelsOf(finding),
          "Change in speed": change(finding.change_pct),
          "With earlier steps":
            finding.kind !== "degraded" &&
            evidence.total_change_pct !== finding.change_pct &&
            change(evidence.total_change_pct),
          [evidence.peers ? "Spread between peers" : "Noise between runs"]: percent(
            evidence.noise_pct,
            2,
          ),
          Peers: evidence.peers,
          Threshold: quantity(evidence.threshold, rules[0]?.threshold_unit),
          Shape:
            evidence.shape === "intermittent"
              ? "Intermittent: it comes and goes"
              : evidence.shape && labelOf(evidence.shape),
          "Readings that show it": evidence.readings,
          "Runs that show it": evidence.runs,
          "Clean runs since": evidence.clean_runs,
          Confirmed: evidence.confirmed ? "Yes" : "Not yet",
          Caveat: evidence.may_be_contention && "Other work may be the cause",
          Closed: finding.closed_at && dateTime(finding.closed_at),
          Source: evidence.source,
        }}
      />
    </>
  );
}

type Sighting = Pick<Finding["evidence"]["events"][number], "at" | "run_id" | "detail">;

// Returns when a finding was first and last seen. What a heartbeat showed has no run.
function endsOf(finding: Finding): Sighting[] {
  const end = (which: string, at: string, runId: string | null): Sighting => {
    const run = finding.kind === "degraded" ? "run that showed it" : "slow run";
    return { at, run_id: runId, detail: `The ${which} ${runId ? run : "reading that showed it"}` };
  };
  const first = end("first", finding.first_seen_at, finding.first_run_id);
  const last = end("last", finding.last_seen_at, finding.last_run_id);
  return first.at === last.at && first.run_id === last.run_id ? [first] : [first, last];
}

// Only a closed finding still names a run that has been excluded since.
function ExcludeSighting({ runId, isClosed }: { runId: string; isClosed: boolean }): VNode | null {
  const run = useQuery<Run>(isClosed ? api(["runs", runId]) : null).data;
  if (isClosed && !run) return null;
  return <ExcludeButton runId={runId} isExcluded={run?.excluded ?? false} />;
}

// Lists a fault's events, or another finding's first and last sighting.
function Sightings({ finding }: { finding: Finding }): VNode {
  const { events } = finding.evidence;
  return (
    <ul class="list">
      {(events.length > 0 ? events : endsOf(finding)).map(({ at, run_id: runId, detail }) => (
        <li key={`${at} ${detail}`} class="entry">
          <span>
            {humanize(detail)}{" "}
            <small>
              {runId ? (
                <a href={href("runs", runId, { series: finding.series_id })}>{dateTime(at)}</a>
              ) : (
                dateTime(at)
              )}
            </small>
          </span>
          {runId && finding.resolution !== "retracted" && (
            <ExcludeSighting runId={runId} isClosed={finding.closed_at !== null} />
          )}
        </li>
      ))}
    </ul>
  );
}

export function Evidence({ finding }: { finding: Finding }): VNode {
  return (
    <Panel title="Evidence">
      <Figures finding={finding} />
      <Sightings finding={finding} />
    </Panel>
  );
}
