import type { VNode } from "preact";
import { type Page, type Query, type Run, usePolling } from "@/api";
import {
  Download,
  Filter,
  FilterMenu,
  hrefFiltered,
  Paged,
  PageHead,
  useFilteredUrl,
  useTyped,
} from "@/components";
import { hrefWithFilter, param, type Params, paramsOf, replace } from "@/lib";
import { RunList } from "./run_list";

const SUITES = ["health", "compute", "hierarchy", "sweep", "crossover", "soak", "scan"];
const FIELDS = [
  ["tool", "Tool", "text"],
  ["since", "From", "date"],
  ["until", "To", "date"],
] as const;

// A date is a day in the browser's time zone, as the list's times are. The API reads other forms.
function timeOf(name: string, clock: string): string | null {
  const time = new Date(`${param(name) ?? ""}T${clock}`);
  return Number.isNaN(time.getTime()) ? param(name) : time.toISOString();
}

function useRunsUrl(params: Params): string {
  return useFilteredUrl("runs", {
    ...paramsOf("device", "suite", "benchmark"),
    tool: useTyped(param("tool")?.trim() ?? ""),
    since: timeOf("since", "00:00"),
    until: timeOf("until", "24:00"),
    ...params,
  });
}

// Loads the page of runs that the URL asks for.
export function useRuns(params: Params): Query<Page<Run>> {
  return usePolling(useRunsUrl({ cursor: param("cursor"), ...params }));
}

export function RunFilter(): VNode {
  return (
    <Filter>
      <FilterMenu name="suite" values={SUITES} />
      {FIELDS.map(([name, label, type]) => (
        <label key={name} class="row">
          {label}
          <input
            type={type}
            size={12}
            autocapitalize="off"
            value={param(name) ?? ""}
            onInput={(event) => replace(hrefFiltered({ [name]: event.currentTarget.value }))}
          />
        </label>
      ))}
    </Filter>
  );
}

export function RunsView(): VNode {
  return (
    <>
      <PageHead title="Runs">
        <span>Newest first</span>
        <a href={hrefWithFilter("")}>Devices</a>
        <Download url={useRunsUrl({ format: "csv" })} file="runs.csv">
          Download as CSV
        </Download>
      </PageHead>
      <RunFilter />
      <Paged query={useRuns({ limit: 25 })} empty="There are no such runs.">
        {(items) => (
          <div class="panel">
            <RunList runs={items} showsDevice />
          </div>
        )}
      </Paged>
    </>
  );
}
