import type { VNode } from "preact";
import { api, type Job, type Page, useAction, useMay, usePolling } from "@/api";
import { ErrorNotice, Panel } from "@/components";
import type { Params } from "@/lib";
import { UnfinishedList } from "../jobs/queue";
import { submit } from "../jobs/submit";

// Runs a suite on a device. If its node takes no jobs, the error says what to do.
export function RetestButton({
  id,
  suite = "health",
}: {
  id: string;
  suite?: string;
}): VNode | null {
  const action = useAction();
  if (!useMay("submit")) return null;
  return (
    <>
      <button
        type="button"
        title={`Run the ${suite} suite`}
        aria-busy={action.isBusy}
        onClick={action.handler(() => submit({ device: id, suite, yield: true }))}
      >
        Re-test
      </button>
      <ErrorNotice error={action.error} />
    </>
  );
}

export function UnfinishedJobs({ filter }: { filter: Params }): VNode | null {
  const jobs = usePolling<Page<Job>>(api(["jobs"], { ...filter, state: "running,queued" }));
  if (!jobs.data?.items.length) return null;
  return (
    <Panel title="Jobs">
      <UnfinishedList jobs={jobs.data.items} />
    </Panel>
  );
}
