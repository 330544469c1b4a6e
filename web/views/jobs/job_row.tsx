import type { VNode } from "preact";
import { api, send } from "../../api/client";
import { useAction } from "../../api/hooks";
import type { Health, Job } from "../../api/types";
import { percent, words } from "../../lib/format";
import { shortId } from "../../lib/naming";
import { href } from "../../lib/router";
import { Ago } from "../../parts/links";
import { Refusal } from "../../parts/loaded";
import { Status } from "../../parts/status";

const ENDINGS: Partial<Record<Job["state"], Health>> = {
  succeeded: "healthy",
  failed: "failing",
  cancelled: "unknown",
};

export function hasEnded(job: Job): boolean {
  return job.state in ENDINGS;
}

export function jobName({ request }: Job): string {
  return words(request.suite ?? [request.benchmark ?? "add"].flat().join(", "));
}

export function JobRow({ job }: { job: Job }): VNode {
  const cancel = useAction();
  const ending = ENDINGS[job.state];
  return (
    <div class="job stack tight">
      <div class="entry">
        <span>
          <a href={job.run ? href("runs", job.run.id) : href("jobs", job.id)}>{jobName(job)}</a>
          <br />
          <small>
            {shortId(job.device_id)}, <Ago time={job.created_at} />
          </small>
        </span>
        {ending ? (
          <Status health={ending}>{words(job.state)}</Status>
        ) : (
          <button
            type="button"
            aria-busy={cancel.isBusy}
            onClick={() => cancel.start(() => send("DELETE", api(["jobs", job.id])))}
          >
            Cancel
          </button>
        )}
      </div>
      {job.state === "queued" && <small>Queued: waiting for the device</small>}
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
      <Refusal problem={cancel.problem} />
    </div>
  );
}
