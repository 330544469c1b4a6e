import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { api, FAST_POLL_MS, type Job, type Page, type Query, usePolling, useQuery } from "@/api";
import { Await, Paged, Panel, Select } from "@/components";
import { hrefWith, labelOf, param, replace } from "@/lib";
import { JobRow } from "./job";

const END_STATES = ["succeeded", "failed", "cancelled"];

export function useQueue(): Query<Page<Job>> {
  return useQuery(api(["jobs"], { state: "running,queued", limit: 1000 }), { every: FAST_POLL_MS });
}

// Lists unfinished jobs, given newest first. While the pointer is over the list, a job that ends keeps
// its row, or another job's Cancel would slide under the pointer.
export function UnfinishedList({ jobs }: { jobs: Job[] }): VNode {
  const list = useRef<HTMLOListElement>(null);
  const rows = useRef(new Map<string, Job>()).current;
  if (!list.current?.matches(":hover")) rows.clear();
  for (const job of [...jobs].reverse()) rows.set(job.id, job);
  return (
    <ol class="list" ref={list}>
      {rows.size === 0 && <li class="muted">Nothing is running or waiting.</li>}
      {[...rows.values()].map((job) => (
        <li key={job.id}>
          <JobRow job={job} hasLeft={!jobs.includes(job)} />
        </li>
      ))}
    </ol>
  );
}

export function Queue(): VNode {
  const queue = useQueue();
  const state = param("state") ?? "";
  // Finished jobs include their whole runs, so they are reloaded rarely, or when the queue changes.
  const waiting = queue.data?.items.map(({ id }) => id) ?? [];
  const url = api(["jobs"], { order: "finished", state, limit: 6, cursor: param("cursor") });
  const ended = usePolling<Page<Job>>(`${url}#${waiting.join()}`, true);
  return (
    <div class="stack" id="queue">
      <Panel title="Queue">
        <Await query={queue}>{({ items }) => <UnfinishedList jobs={items} />}</Await>
      </Panel>
      <Panel
        title="Recent jobs"
        aside={
          <Select
            label="Show"
            value={state}
            options={[
              ["", "All"],
              ...END_STATES.map((each): [string, string] => [each, labelOf(each)]),
            ]}
            onChange={(value) => replace(hrefWith({ state: value, cursor: null, newer: null }))}
          />
        }
      >
        <Paged query={ended} empty="None.">
          {(jobs) => (
            <ol class="list">
              {jobs.map((job) => (
                <li key={job.id}>
                  <JobRow job={job} />
                </li>
              ))}
            </ol>
          )}
        </Paged>
      </Panel>
    </div>
  );
}
