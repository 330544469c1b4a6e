import type { VNode } from "preact";
import {
  type Finding,
  type FindingKind,
  type FindingList,
  type FindingState,
  type ListedIncident,
  usePolling,
} from "@/api";
import { Filter, FilterMenu, Paged, PageHead, useFilteredUrl } from "@/components";
import { groupBy, href, hrefWithFilter, param, paramsOf } from "@/lib";
import { IncidentCard } from "../incidents/incidents";
import { ProblemCard, problemsOf } from "./problems";

const KINDS: FindingKind[] = [
  "regression",
  "outlier",
  "wrong_result",
  "device_fault",
  "degraded",
  "silent",
];
const STATES: FindingState[] = ["open", "acknowledged", "resolved", "accepted"];

// In a folded list, an incident takes the place of the one finding that stands for it.
function rowsOf({ items, incidents, in_maintenance }: FindingList): VNode[] {
  const incidentOf = (finding: Finding): ListedIncident | undefined =>
    incidents.find(({ id }) => id === finding.incident_id);
  const rows = groupBy(items, (each) => incidentOf(each)?.id ?? each.primary_id ?? each.id);
  return [...rows.values()].flatMap((findings) => {
    const [incident] = findings.map(incidentOf);
    if (incident) return <IncidentCard key={incident.id} incident={incident} />;
    return problemsOf(findings).map((problem) => (
      <ProblemCard key={problem.id} problem={problem} showsDevice inMaintenance={in_maintenance} />
    ));
  });
}

export function FindingsView(): VNode {
  const state = param("state") ?? "open,acknowledged";
  const query = usePolling<FindingList>(
    useFilteredUrl("findings", {
      ...paramsOf("kind", "suite", "benchmark", "device", "incident", "cursor"),
      state: state === "all" ? null : state,
      sort: param("sort") ?? "gravity",
      fold: String(!param("device") && !param("incident")),
      limit: 50,
    }),
  );
  return (
    <>
      <PageHead title="Findings">
        <a href={hrefWithFilter("")}>Devices</a>
        <a href={href("incidents")}>Incidents</a>
        <a href={href("offenders")}>Repeat offenders</a>
        <a href={href("rules")}>Rules</a>
      </PageHead>
      <Filter>
        <FilterMenu name="state" unset="Open or acknowledged" values={[...STATES, "all"]} />
        <FilterMenu name="kind" values={KINDS} />
        {param("suite") && <FilterMenu name="suite" values={[]} />}
        <FilterMenu name="sort" unset="Gravest" values={["newest"]} />
      </Filter>
      <Paged
        query={query}
        empty="There are no such findings."
        isRanked={param("sort") !== "newest"}
      >
        {() => query.data && rowsOf(query.data)}
      </Paged>
    </>
  );
}
