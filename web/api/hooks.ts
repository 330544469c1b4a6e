import { useEffect, useRef, useState } from "preact/hooks";
import { useStore } from "@/lib";
import { api, type ApiError, offlineSince, request, toApiError, writeCount } from "./client";
import type { Overview } from "./types";

const RETRY_MS = 3000;
export const FAST_POLL_MS = 1000;
export const POLL_MS = 15_000;

export interface Query<Data> {
  data: Data | undefined; // This stays when a reload fails.
  error: ApiError | undefined;
  isLoading: boolean;
}

interface Options {
  every?: number; // The polling interval, in milliseconds.
  keep?: boolean; // Whether to keep the previous URL's data while a new URL loads.
}

interface Result<Data> {
  url?: string;
  body?: string;
  data?: Data;
  error?: ApiError;
}

// Loads JSON from a URL, and retries or polls it while the tab is visible. A stream or a long poll
// would hold one of the service's threads for every open tab.
export function useQuery<Data>(url: string | null, { every, keep }: Options = {}): Query<Data> {
  const [result, setResult] = useState<Result<Data>>({});
  const writes = useStore(writeCount);

  useEffect(() => {
    if (url === null) return undefined;
    const abort = new AbortController();
    const { signal } = abort;
    let timer: number | undefined;
    let isDue = false;
    let wasOffline = false;

    const load = async (): Promise<void> => {
      isDue = wasOffline = false;
      let delay = every;
      try {
        const body = await request(url, { signal });
        const data = JSON.parse(body) as Data;
        if (signal.aborted) return;
        setResult((old) => ({ url, body, data: old.body === body ? old.data : data }));
      } catch (thrown) {
        if (signal.aborted) return;
        const error = toApiError(thrown);
        setResult((old) => ({ ...(old.url === url && old), url, error }));
        wasOffline = error.status === 0;
        if (wasOffline || error.status >= 500) delay = RETRY_MS;
      }
      if (delay !== undefined) timer = setTimeout(markDue, delay);
    };
    const loadIfDue = (): void => {
      if (isDue && !document.hidden) void load();
    };
    const markDue = (): void => {
      clearTimeout(timer);
      isDue = true;
      loadIfDue();
    };

    void load();
    document.addEventListener("visibilitychange", loadIfDue, { signal });
    const unsubscribe = offlineSince.subscribe(
      (since) => since === null && wasOffline && markDue(),
    );
    return () => {
      abort.abort();
      clearTimeout(timer);
      unsubscribe();
    };
  }, [url, every, writes]);

  if (result.url === url) return { data: result.data, error: result.error, isLoading: false };
  return { data: keep ? result.data : undefined, error: undefined, isLoading: url !== null };
}

export function usePolling<Data>(url: string, keep = false): Query<Data> {
  return useQuery(url, { every: POLL_MS, keep });
}

// Loads the overview for the names of the fleet's labels and drivers.
export function useFleetNames(): Overview | undefined {
  return useQuery<Overview>(api(["overview"], { limit: 1 })).data;
}

// Loads something when a component is first shown, and never again.
export function useLoadOnce<Data>(load: () => Promise<Data>): Query<Data> {
  const [{ data, error }, setResult] = useState<Result<Data>>({});
  const { current: first } = useRef(load);
  useEffect(() => {
    first().then(
      (loaded) => setResult({ data: loaded }),
      (thrown: unknown) => setResult({ error: toApiError(thrown) }),
    );
  }, [first]);
  return { data, error, isLoading: data === undefined && !error };
}

interface Action {
  isBusy: boolean;
  clear: () => void; // Forgets the error.
  error: ApiError | undefined;
  handler: (work: () => Promise<unknown>) => (event: Event) => void;
}

// Tracks the work that a click or a form starts. A double click starts it only once.
export function useAction(): Action {
  const [error, setError] = useState<ApiError>();
  const [isBusy, setBusy] = useState(false);
  const handler: Action["handler"] = (work) => (event) => {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    work()
      .catch((thrown: unknown) => setError(toApiError(thrown)))
      .finally(() => setBusy(false));
  };
  return { isBusy, error, handler, clear: () => setError(undefined) };
}
