import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api, FAST_POLL_MS, type Health, type Job, send, useAction, useQuery } from "@/api";
import {
  Await,
  ErrorNotice,
  HostLink,
  IfMay,
  LabelChips,
  PageHead,
  Panel,
  Status,
  TimeAgo,
} from "@/components";
import { commaList, href, labelOf, percent, Redirect, shortId, size } from "@/lib";
import { submit } from "./submit";

const FINAL_STATES: Partial<Record<Job["state"], Health>> = {
  succeeded: "healthy",
  failed: "failing",
  cancelled: "unknown",
};

function jobName({ request }: Job): string {
  return labelOf(request.suite ?? [request.benchmark ?? "add"].flat().join(", "));
}

// Says what tells a job from others of its name.
function jobDetail({ request }: Job): string {
  const list = (values: unknown, before = "", format: (value: never) => string = String): string =>
    values ? before + ([values].flat() as never[]).map((each) => format(each)).join(" / ") : "";
  return commaList(
    list(request.variant),
    list(request.dtype),
    list(request.n, "n\u00a0=\u00a0", size),
    list(request.block_size, "block "),
    request.cache === "warm" && "warm cache",
    request.duration_s && `${request.duration_s} s`,
  );
}

// The label `trigger` says what started the first job, which did not start this one.
function runAgain({ request, device_id: device }: Job): Promise<void> {
  return submit({ ...request, device, labels: { ...request.labels, trigger: undefined } });
}

// `hasLeft` marks a job that has ended since it was loaded. Its row keeps its size.
export function JobRow({ job, hasLeft }: { job: Job; hasLeft?: boolean }): VNode {
  const action = useAction();
  const tone = FINAL_STATES[job.state];
  return (
    <div class={hasLeft ? "job left stack tight" : "job stack tight"}>
      <div class="entry">
        <span>
          <a href={job.run ? href("runs", job.run.id) : href("jobs", job.id)}>
            {jobName(job)} {jobDetail(job)}
          </a>
          <br />
          <small>
            {shortId(job.device_id)}
            {job.host && " on "}
            {job.host && <HostLink host={job.host} />},{" "}
            <TimeAgo time={job.finished_at ?? job.created_at} />
            {job.by && `, by ${job.by}`}
          </small>{" "}
          <LabelChips labels={job.request.labels ?? {}} />
        </span>
        <span class="stack tight">
          {tone && <Status health={tone}>{labelOf(job.state)}</Status>}
          <IfMay scope="submit">
            <button
              type="button"
              aria-busy={action.isBusy}
              disabled={hasLeft}
              onClick={action.handler(() =>
                tone ? runAgain(job) : send("DELETE", api(["jobs", job.id])),
              )}
            >
              {tone ? "Run again" : hasLeft ? "Ended" : "Cancel"}
            </button>
          </IfMay>
        </span>
      </div>
      {job.state === "queued" && (
        <small>Queued: {job.waiting_for ?? "waiting for the device"}</small>
      )}
      {job.state === "running" && (
        <>
          <progress value={job.progress} aria-label="Progress" />
          <small>
            Running, {percent(100 * job.progress, 0)}
            {job.step && `: ${job.step}`}
          </small>
        </>
      )}
      {job.error && <small>{job.error.detail}</small>}
      <ErrorNotice error={action.error} />
    </div>
  );
}

// Shows a job's progress, and redirects to its run once there is one.
export function JobView({ id }: { id: string }): VNode {
  const [isOver, setOver] = useState(false);
  const query = useQuery<Job>(api(["jobs", id]), { every: isOver ? undefined : FAST_POLL_MS / 2 });
  useEffect(
    () => setOver(query.data !== undefined && query.data.state in FINAL_STATES),
    [query.data],
  );
  return (
    <Await query={query}>
      {(job) =>
        job.run ? (
          <Redirect to={href("runs", job.run.id)} />
        ) : (
          <div class="narrow stack">
            <PageHead title={jobName(job)}>
              <a href={href("jobs")}>New job and queue</a>
            </PageHead>
            <Panel title={labelOf(job.state)}>
              <JobRow job={job} />
            </Panel>
          </div>
        )
      }
    </Await>
  );
}
