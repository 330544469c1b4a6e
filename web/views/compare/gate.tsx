import type { VNode } from "preact";
import {
  api,
  type GateBenchmark,
  type GateReport,
  type Health,
  useFleetNames,
  useQuery,
} from "@/api";
import { Await, DeviceLink, Notice, Panel, Status, Table } from "@/components";
import {
  change,
  count,
  figure,
  go,
  hrefWith,
  humanize,
  labelDimensions,
  param,
  paramsOf,
} from "@/lib";

const VERDICTS: Record<GateReport["verdict"], [tone: Health, word: string]> = {
  pass: ["healthy", "Pass"],
  slower: ["failing", "Slower"],
  wrong: ["failing", "Wrong"],
  cant_tell: ["unknown", "Can't tell"],
  skipped: ["unknown", "Skipped"],
};

// Each field is named as its parameter in the API.
const FIELDS = [
  { name: "by", label: "What changed", placeholder: "driver", list: "gate-fields" },
  { name: "baseline", label: "Baseline", required: true, list: "gate-drivers" },
  { name: "candidate", label: "Candidate", required: true, list: "gate-drivers" },
  { name: "max_loss", label: "Largest loss that passes", placeholder: "1%" },
  { name: "label", label: "Only devices with the label", placeholder: "rack=r12" },
];

function GateStatus({ verdict }: Pick<GateReport, "verdict">): VNode {
  const [tone, word] = VERDICTS[verdict];
  return <Status health={tone}>{word}</Status>;
}

function interval({ low_pct, high_pct }: Pick<GateBenchmark, "low_pct" | "high_pct">): string {
  return low_pct === null ? "" : `${change(low_pct)} to ${change(high_pct)}`;
}

function Benchmark({ row }: { row: GateBenchmark }): VNode {
  return (
    <li>
      <details>
        <summary>
          <GateStatus verdict={row.verdict} /> <strong>{row.name}</strong> {change(row.change_pct)}{" "}
          <small>
            {interval(row)} on {count(row.cards, "card")}, {row.model}. {humanize(row.reason)}
          </small>
        </summary>
        <Table
          stacked
          name={`${row.name}, ${row.model}`}
          head={["Device", ">Runs", ">Baseline", ">Speed", ">Interval"]}
        >
          {row.devices.map((card) => (
            <tr key={card.id}>
              <th scope="row">
                <DeviceLink id={card.id} host={card.host} />
              </th>
              {[
                `${card.baseline_runs} + ${card.candidate_runs}`,
                figure(card.baseline, row.unit),
                change(card.change_pct),
              ].map((text, i) => (
                <td key={i} class="number">
                  {text}
                </td>
              ))}
              <td class="number notes">{interval(card)}</td>
            </tr>
          ))}
        </Table>
      </details>
    </li>
  );
}

function Report({ verdict, reason, canaries, examined, benchmarks, notes }: GateReport): VNode {
  const [tone, word] = VERDICTS[verdict];
  return (
    <Panel title={`Verdict: ${word}`} aside={`Canaries read: ${examined} of ${canaries}`}>
      <Notice tone={tone}>{humanize(reason)}</Notice>
      <ul class="list">
        {benchmarks.map((row, i) => (
          <Benchmark key={i} row={row} />
        ))}
        {notes.map((note) => (
          <li key={note.device_id}>
            <p>
              <GateStatus verdict={note.verdict} />{" "}
              <DeviceLink id={note.device_id} host={note.host} />
            </p>
            <p>{humanize(note.text)}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function CompareRollOut(): VNode {
  const fleet = useFleetNames();
  const params = paramsOf(...FIELDS.map(({ name }) => name));
  const url = param("baseline") && param("candidate") ? api(["gate"], params) : null;
  const query = useQuery<GateReport>(url);
  const choices = {
    "gate-fields": ["driver", "vbios", "kernel", ...labelDimensions(fleet?.label_names)],
    "gate-drivers": fleet?.drivers ?? [],
  };
  return (
    <>
      <form
        key={url}
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          go(hrefWith(Object.fromEntries(new FormData(event.currentTarget)) as typeof params));
        }}
      >
        <div class="fields">
          {FIELDS.map(({ label, ...input }) => (
            <label key={label} class="field">
              {label}
              <input {...input} defaultValue={param(input.name) ?? ""} autocapitalize="off" />
            </label>
          ))}
        </div>
        {Object.entries(choices).map(([id, values]) => (
          <datalist key={id} id={id}>
            {values.map((value) => (
              <option key={value} value={value} />
            ))}
          </datalist>
        ))}
        <p>
          <button class="primary">Compare</button>
        </p>
      </form>
      {url && <Await query={query}>{(report) => <Report {...report} />}</Await>}
    </>
  );
}
