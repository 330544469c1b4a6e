import type { VNode } from "preact";
import { api, type DeviceRecord, type Job, type Page, useAction, usePolling } from "@/api";
import { ErrorNotice, Panel } from "@/components";
import { UnfinishedList } from "../jobs/queue";
import { submit } from "../jobs/submit";

// Runs the health suite on a node's device. If the node takes no jobs, the error says what to do.
export function RetestButton({ device }: { device: DeviceRecord }): VNode | null {
  const action = useAction();
  if (device.local || device.retired || !device.heartbeat) return null;
  return (
    <>
      <button
        type="button"
        class="primary"
        aria-busy={action.isBusy}
        onClick={action.handler(() => submit({ device: device.id, suite: "health" }))}
      >
        Re-test
      </button>
      <ErrorNotice error={action.error} />
    </>
  );
}

export function UnfinishedJobs({ device }: { device: DeviceRecord }): VNode | null {
  const jobs = usePolling<Page<Job>>(api(["jobs"], { device: device.id, state: "running,queued" }));
  if (!jobs.data?.items.length) return null;
  return (
    <Panel title="Jobs">
      <UnfinishedList jobs={jobs.data.items} />
    </Panel>
  );
}
