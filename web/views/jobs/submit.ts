import { api, type DeviceRecord, type Job, type Page, type Query, send, useQuery } from "@/api";
import { go, href } from "@/lib";

// The values are untyped because the service validates them.
export type JobRequest = Record<string, unknown>;

// Loads this machine's GPUs in order, then its CPU. The first is a job's default device.
export function useLocalDevices(): Query<Page<DeviceRecord>> {
  return useQuery(api(["devices"], { scope: "local" }));
}

const RETRY_WINDOW_MS = 600_000;

// The idempotency keys of the requests that may or may not have reached the service.
const unanswered = new Map<string, string>();

// Every job is sent through this, so that a retry after a lost answer does not queue it twice.
export async function sendJob<Answer>(job: JobRequest): Promise<Answer> {
  const text = JSON.stringify(job);
  // Browsers deny crypto.randomUUID to a page served over plain HTTP from another machine.
  const key = unanswered.get(text) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(text);
  try {
    return await send<Answer>("POST", api(["jobs"]), job, { "Idempotency-Key": key });
  } catch (thrown) {
    // A refused request leaves its key unused, so the key is kept after any error.
    unanswered.set(text, key);
    setTimeout(() => unanswered.get(text) === key && unanswered.delete(text), RETRY_WINDOW_MS);
    throw thrown;
  }
}

// Submits a job and opens its page. Jobs for every GPU are shown in the queue instead.
export async function submit(job: JobRequest): Promise<void> {
  const answer = await sendJob<Job | Page<Job>>(job);
  if ("id" in answer) go(href("jobs", answer.id));
  else document.querySelector("#queue")?.scrollIntoView();
}
