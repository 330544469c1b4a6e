import type { ComponentChildren, VNode } from "preact";
import {
  api,
  type Comparison,
  type Difference,
  type Health,
  type Measurement,
  type Run,
  useQuery,
  type Verdict,
} from "@/api";
import { Await, Notice, Panel, Status } from "@/components";
import {
  change,
  dateTime,
  figure,
  href,
  isComparable,
  percent,
  seriesDetail,
  seriesName,
} from "@/lib";
import { isWrong } from "../run/measurement";
import type { Side } from "./pair";

const VERDICTS: Record<Verdict, [tone: Health, word: string, sentence: string]> = {
  slower: ["warning", "Slower", "B is slower than A"],
  faster: ["healthy", "Faster", "B is faster than A"],
  same: ["healthy", "Same", "B is as fast as A"],
  cant_tell: ["unknown", "Can't tell", "It is unclear which is faster"],
};

export function VerdictStatus({ verdict }: { verdict: Verdict }): VNode {
  const [tone, word] = VERDICTS[verdict];
  return <Status health={tone}>{word}</Status>;
}

const SIDES = ["a", "b"] as const;

// A comparison only gives verdicts on speed, so the wrong results are taken from the runs.
function wrongResultsIn(run: Run | undefined): Measurement[] {
  return run?.measurements.filter(isWrong) ?? [];
}

function Row({
  difference,
  wrong,
}: {
  difference: Difference;
  wrong: Record<Side, Measurement[]>;
}): VNode {
  const isWrongIn = (side: Side): boolean =>
    difference.verdict === "cant_tell" &&
    wrong[side].some((each) => isComparable(each, difference));
  return (
    <li class="difference">
      <span class="text">
        <strong>{seriesName(difference)}</strong> <small>{seriesDetail(difference)}</small>
      </span>
      {SIDES.map((side) => (
        <span key={side}>
          <small>{side.toUpperCase()}</small>{" "}
          {isWrongIn(side) ? (
            <Status health="failing">Wrong</Status>
          ) : (
            figure(difference[side], difference.unit)
          )}
        </span>
      ))}
      <span>
        <small>
          Speed{difference.margin_pct !== null && `, ±${percent(difference.margin_pct, 2)}`}
        </small>{" "}
        <strong>{change(difference.change_pct)}</strong>
      </span>
      <span class="text">
        <VerdictStatus verdict={difference.verdict} /> <small>{difference.reason}</small>
      </span>
    </li>
  );
}

// The children say what the two runs do not show.
export function Verdicts(props: Record<Side, string> & { children?: ComponentChildren }): VNode {
  const { a, b, children } = props;
  const query = useQuery<Comparison>(api(["compare"], { a, b }));
  const runs = { a: useQuery<Run>(api(["runs", a])).data, b: useQuery<Run>(api(["runs", b])).data };
  const wrong = { a: wrongResultsIn(runs.a), b: wrongResultsIn(runs.b) };
  const wrongSides = SIDES.filter((side) => wrong[side].length > 0);
  const who = wrongSides.map((side) => side.toUpperCase()).join(" and ");
  return (
    <Await query={query}>
      {({ verdict, measurements }) => (
        <Panel
          title={
            who
              ? `${who} gave a wrong result`
              : VERDICTS[verdict][2] + (children ? " in these runs" : "")
          }
          aside={SIDES.map((side) => (
            <span key={side}>
              <a href={href("runs", props[side])}>Open run {side.toUpperCase()}</a>{" "}
              <small>{runs[side] && dateTime(runs[side].started_at)}</small>
            </span>
          ))}
        >
          {children}
          {wrongSides.map((side) => (
            <Notice key={side} tone="failing">
              Run {side.toUpperCase()} failed verification in{" "}
              {[...new Set(wrong[side].map(seriesName))].join(", ")}. A wrong result has no speed to
              compare.
            </Notice>
          ))}
          <ul class="list">
            {measurements.map((difference, i) => (
              <Row key={i} difference={difference} wrong={wrong} />
            ))}
          </ul>
        </Panel>
      )}
    </Await>
  );
}
