import type { VNode } from "preact";
import { api } from "../../api/client";
import { useFleet, useQuery } from "../../api/hooks";
import type { Cohort, Distribution, Fleet, Unit } from "../../api/types";
import { change, figure, fixed, words } from "../../lib/format";
import { ranked } from "../../lib/lists";
import { peersDetail, seriesName } from "../../lib/naming";
import { go, hrefWith } from "../../lib/router";
import { Panel, Table } from "../../parts/layout";
import { Loaded } from "../../parts/loaded";
import { Status } from "../../parts/status";
import { dimensionName, labelDimensions } from "../fleet/roster";
import { VERDICTS } from "./verdicts";

function Row({ cohort, unit }: { cohort: Cohort; unit: Unit }): VNode {
  const verdict = cohort.verdict && VERDICTS[cohort.verdict];
  return (
    <tr>
      <th scope="row">{cohort.value ?? "(none)"}</th>
      <td class="number">{fixed(cohort.devices)}</td>
      <td class="number">{figure(cohort.median, unit)}</td>
      <td class="number">{change(cohort.change_pct)}</td>
      <td class="unbroken">
        {verdict ? <Status health={verdict.tone}>{verdict.word}</Status> : <small>Reference</small>}
      </td>
    </tr>
  );
}

function Cohorts({ group, model, by }: { group: Distribution; model: string; by: string }): VNode {
  // Among hundreds of racks, the slow ones must be seen without scrolling.
  const cohorts = group.groups ?? [];
  const rows = cohorts.length > 8 ? ranked(cohorts, (each) => [-(each.change_pct ?? 0)]) : cohorts;
  const name = `${seriesName(group)}, ${peersDetail(group)}`;
  return (
    <div class="stack tight">
      <h3>
        {seriesName(group)} <small>{peersDetail(group)}</small>
      </h3>
      <Table
        name={`${model}: ${name}`}
        head={[words(dimensionName(by)), ">Devices", ">Median", ">Speed", "Verdict"]}
        stacks
      >
        {rows.map((cohort) => (
          <Row key={cohort.value} cohort={cohort} unit={group.unit} />
        ))}
      </Table>
    </div>
  );
}

export function CompareGroups({ by }: { by: string }): VNode {
  const query = useQuery<Fleet>(api(["fleet"], { group_by: by }));
  const labels = labelDimensions(useFleet().data?.roster ?? []);
  return (
    <>
      <label class="row">
        Group by
        <select value={by} onChange={(event) => go(hrefWith({ by: event.currentTarget.value }))}>
          {[...new Set(["driver", ...labels, by])].map((each) => (
            <option key={each} value={each}>
              {dimensionName(each)}
            </option>
          ))}
        </select>
      </label>
      <Loaded query={query}>
        {({ models }) => {
          const panels = ranked(models, (each) => [each.devices]).flatMap(
            ({ model, distributions }) => {
              const groups = distributions.filter((group) => (group.groups?.length ?? 0) > 1);
              return groups.length === 0 ? (
                []
              ) : (
                <Panel key={model} title={model}>
                  <div class="columns wide">
                    {groups.map((group, i) => (
                      <Cohorts key={i} group={group} model={model} by={by} />
                    ))}
                  </div>
                </Panel>
              );
            },
          );
          return panels.length > 0 ? (
            panels
          ) : (
            <p class="empty">No model has results for more than one {dimensionName(by)}.</p>
          );
        }}
      </Loaded>
    </>
  );
}
