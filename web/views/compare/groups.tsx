import type { VNode } from "preact";
import { api, type Distribution, type Fleet, useFleetNames, useQuery } from "@/api";
import { Await, Table } from "@/components";
import {
  change,
  commaList,
  dimensionName,
  figure,
  fixed,
  labelDimensions,
  labelOf,
  param,
  peersDetail,
  seriesName,
  sortByScore,
  unitName,
} from "@/lib";
import { GroupBy } from "../fleet/device_map";
import { ModelPanels } from "../fleet/model_panels";
import { VerdictStatus } from "./verdicts";

function Cohorts({ group, by }: { group: Distribution; by: string }): VNode {
  // A long list is sorted slowest first, so that slow groups are visible without scrolling.
  const cohorts = group.groups ?? [];
  const rows =
    cohorts.length > 8 ? sortByScore(cohorts, (each) => [-(each.change_pct ?? 0)]) : cohorts;
  return (
    <Table
      name={commaList(seriesName(group), peersDetail(group), unitName(group.unit))}
      head={[labelOf(dimensionName(by)), ">Devices", ">Median", ">Speed", "Verdict"]}
      stacked
    >
      {rows.map(({ value, devices, median, change_pct, verdict }) => (
        <tr key={value}>
          <th scope="row">{value ?? "(none)"}</th>
          <td class="number">{fixed(devices)}</td>
          <td class="number">{figure(median, group.unit)}</td>
          <td class="number">{change(change_pct)}</td>
          <td class="nowrap">
            {verdict ? <VerdictStatus verdict={verdict} /> : <small>Reference</small>}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function CompareGroups(): VNode {
  const by = param("by") ?? "driver";
  const query = useQuery<Fleet>(api(["fleet"], { group_by: by }));
  const hasCohorts = (group: Distribution): boolean => (group.groups?.length ?? 0) > 1;
  const labels = labelDimensions(useFleetNames()?.label_names);
  return (
    <>
      <GroupBy value={by} dimensions={["driver", ...labels]} />
      <Await query={query}>
        {({ models }) =>
          models.some(({ distributions }) => distributions.some(hasCohorts)) ? (
            <ModelPanels models={models} isShown={hasCohorts} isWide>
              {(group) => <Cohorts group={group} by={by} />}
            </ModelPanels>
          ) : (
            <p class="empty">No model has results for more than one {dimensionName(by)}.</p>
          )
        }
      </Await>
    </>
  );
}
