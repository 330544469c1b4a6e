import type { VNode } from "preact";
import type { Health, Measurement, Run, RunVerdict } from "@/api";
import { Icon, Notice, TextWithCode } from "@/components";
import { seriesName } from "@/lib";
import { FindingRow } from "../findings/card";

type Check = RunVerdict["checks"][number];

export const RATINGS: Record<Check["rating"], [tone: Health, word: string]> = {
  good: ["healthy", "Good"],
  warning: ["warning", "Warning"],
  bad: ["failing", "Bad"],
  cant_tell: ["unknown", "Can't tell"],
};

function Checks({ title, checks }: { title: string; checks: Check[] }): VNode | null {
  return checks.length === 0 ? null : (
    <div class="checks stack tight">
      <strong>{title}</strong>
      {checks.map(({ rating, text }) => (
        <p key={text}>
          <Icon health={RATINGS[rating][0]} />
          <span class="sr-only">{RATINGS[rating][1]}: </span>
          <span>
            <TextWithCode text={text} />
          </span>
        </p>
      ))}
    </div>
  );
}

// Shows the service's verdict on a run, with its checks of the chosen measurement.
export function Verdict(props: { run: Run; verdict: RunVerdict; chosen?: Measurement }): VNode {
  const { run, verdict, chosen } = props;
  const [tone, word] = RATINGS[verdict.rating];
  return (
    <section class="panel" aria-label="Verdict">
      <Notice tone={tone}>
        <strong>{word}.</strong> <TextWithCode text={verdict.summary} />
      </Notice>
      <div class="result">
        {chosen && (
          <Checks
            title={seriesName(chosen)}
            checks={verdict.measurements[run.measurements.indexOf(chosen)]?.checks ?? []}
          />
        )}
        <Checks
          title="The whole run"
          checks={verdict.checks.filter(({ text }) => text !== verdict.summary)}
        />
      </div>
      <ul class="list" aria-label="Findings that this run is part of">
        {verdict.findings.map((finding) => (
          <FindingRow key={finding.id} finding={finding} />
        ))}
      </ul>
    </section>
  );
}
