import type { VNode } from "preact";
import { useAction } from "@/api";
import { Await, ErrorNotice, IfMay, LinkButton, PageHead, Panel } from "@/components";
import { href } from "@/lib";
import { CurlCommand } from "../jobs/command";
import { UnfinishedList, useQueue } from "../jobs/queue";
import { submit, useLocalDevices } from "../jobs/submit";

export function Welcome(): VNode {
  const action = useAction();
  const jobs = useQueue().data?.items ?? [];
  return (
    <div class="narrow stack">
      <PageHead title="Nothing has been measured yet" />
      {jobs.length > 0 && (
        <Panel title="Jobs">
          <UnfinishedList jobs={jobs} />
        </Panel>
      )}
      <Panel title="Run a first benchmark">
        <Await query={useLocalDevices()}>
          {({ items: [device] }) => (
            <p>
              It adds two large arrays on the <strong>{device?.model}</strong>, checks every
              element, and tells you how fast its memory is. That takes a second or two.
            </p>
          )}
        </Await>
        <ErrorNotice error={action.error} />
        <p class="row">
          <IfMay scope="submit">
            <button
              type="button"
              class="primary"
              aria-busy={action.isBusy}
              onClick={action.handler(() => submit({}))}
            >
              Run a benchmark
            </button>
          </IfMay>
          <LinkButton to={href("jobs")} text="Choose what to run" />
        </p>
        <CurlCommand job={{}} />
      </Panel>
    </div>
  );
}
