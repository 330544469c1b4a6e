import { type Params, queryOf, Store } from "@/lib";
import { mustSignIn, token } from "./session";

const TIMEOUT_MS = 30_000;
// The limit for a request that takes as long as its data is large.
export const LONG_TIMEOUT_MS = 3_600_000;

// A failed request, with a message for the user. Its status is 0 if the service did not respond.
export class ApiError extends Error {
  constructor(
    detail: string,
    readonly status = 0,
    readonly field: string | null = null,
  ) {
    super(detail);
  }
}

export function toApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError(`Dashboard error: ${String(error)}`, 500);
}

// The time of the last response if the service is unreachable, and otherwise null.
export const offlineSince = new Store<number | null>(null);
let answeredAt = Date.now();

// Counts the changes that this page has made. Every query reloads when it rises.
export const writeCount = new Store(0);

let batches = 0;

// Runs work that sends many changes, and makes the queries reload only once, at its end.
export async function inOneBatch(work: () => Promise<unknown>): Promise<void> {
  batches += 1;
  await work().finally(() => (batches -= 1));
  writeCount.value += 1;
}

// Returns an API URL. It is relative, so that the page also works under a proxy's path prefix.
export function api(parts: string[], params: Params = {}): string {
  return `api/v1/${parts.map(encodeURIComponent).join("/")}${queryOf(params)}`;
}

// Returns the body of a successful response, or throws an ApiError.
export async function request(
  url: string,
  init: Omit<RequestInit, "headers"> & {
    timeoutMs?: number;
    headers?: Record<string, string>;
  } = {},
  bearer = token.value,
): Promise<string> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), init.timeoutMs ?? TIMEOUT_MS);
  init.signal?.addEventListener("abort", () => abort.abort());
  let response: Response | undefined;
  let body: string | undefined;
  try {
    response = await fetch(url, {
      ...init,
      headers: { ...init.headers, ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      signal: abort.signal,
    });
    body = await response.text();
  } catch {
    init.signal?.throwIfAborted();
  } finally {
    clearTimeout(timer);
  }
  // A proxy's own error page does not count as a response from the service.
  if (
    body === undefined ||
    !response ||
    !(
      /json|csv/.test(response.headers.get("Content-Type") ?? "") ||
      response.headers.has("Content-Disposition")
    )
  ) {
    offlineSince.value = answeredAt;
    const caveat = init.method ? " The change may or may not have been made." : "";
    throw new ApiError(`The service is not responding.${caveat}`);
  }
  answeredAt = Date.now();
  offlineSince.value = null;
  if (response.ok) return body;
  if (response.status === 401 && bearer === token.value) mustSignIn.value = true;
  const { detail, field } = JSON.parse(body) as { detail?: string; field?: string | null };
  throw new ApiError(
    detail ?? `The service returned HTTP ${response.status}.`,
    response.status,
    field,
  );
}

// Sends a change, and makes every query reload.
export async function send<Answer>(
  method: string,
  url: string,
  body?: object,
  headers?: Record<string, string>,
): Promise<Answer> {
  const answer = await request(url, { method, headers, body: body && JSON.stringify(body) });
  if (batches === 0) writeCount.value += 1;
  return JSON.parse(answer) as Answer;
}
