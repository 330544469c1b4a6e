import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { mustSignIn, offlineSince, POLL_MS, type ServiceHealth, toApiError, useQuery } from "./api";
import { DialogHost, Download, ErrorNotice, Notice, PageHead } from "./components";
import { dateTime, href, type Route, route, switchTheme, theme, TIME_ZONE, useStore } from "./lib";
import { Account } from "./views/account";
import { CompareView } from "./views/compare/compare";
import { DeviceView } from "./views/device/device";
import { FindingView } from "./views/findings/finding";
import { FindingsView } from "./views/findings/findings";
import { FleetView } from "./views/fleet/fleet";
import { HostView } from "./views/host/host";
import { IncidentsView, IncidentView } from "./views/incidents/incidents";
import { JobView } from "./views/jobs/job";
import { JobsView } from "./views/jobs/jobs";
import { MaintenanceView } from "./views/maintenance/maintenance";
import { OffendersView } from "./views/offenders/offenders";
import { RulesView } from "./views/rules/rules";
import { RunView } from "./views/run/run";
import { RunsView } from "./views/run/runs";
import { SignIn } from "./views/sign_in";

const SECTIONS = [
  ["", "Fleet"],
  ["findings", "Findings"],
  ["runs", "Runs"],
  ["compare", "Compare"],
  ["jobs", "New job"],
] as const;

// These views have no link of their own in the navigation, and belong to another's section.
const SECTION_OF = new Map([
  ["hosts", ""],
  ["devices", ""],
  ["offenders", ""],
  ["maintenance", ""],
  ["incidents", "findings"],
  ["rules", "findings"],
]);

// Renders the current view. An error in it is caught here, so that the navigation keeps working.
function View({ view, id }: Route): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (error) return <ErrorNotice error={toApiError(error)} />;
  if (view === "") return <FleetView />;
  if (view === "hosts" && id) return <HostView name={id} />;
  if (view === "devices" && id) return <DeviceView id={id} />;
  if (view === "runs") return id ? <RunView id={id} /> : <RunsView />;
  if (view === "compare") return <CompareView />;
  if (view === "findings") return id ? <FindingView id={id} /> : <FindingsView />;
  if (view === "incidents") return id ? <IncidentView id={id} /> : <IncidentsView />;
  if (view === "offenders") return <OffendersView />;
  if (view === "maintenance") return <MaintenanceView />;
  if (view === "rules") return <RulesView name={id} />;
  if (view === "jobs") return id ? <JobView id={id} /> : <JobsView />;
  return (
    <PageHead title="There is no such page">
      <a href={href("")}>Go to the fleet</a>
    </PageHead>
  );
}

export function App(): VNode {
  const current = useStore(route);
  const offline = useStore(offlineSince);
  const needsSignIn = useStore(mustSignIn);
  const otherTheme = useStore(theme) === "dark" ? "light" : "dark";
  // This poll also detects a lost connection on views that do not poll.
  const service = useQuery<ServiceHealth>("healthz", { every: POLL_MS }).data;

  const section = SECTION_OF.get(current.view) ?? current.view;
  const page = href(current.view, current.id);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    if (!mustSignIn.value) main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <>
      <header class="top-bar">
        <a class="brand" href={href("")} aria-label="vecbench">
          <img src="icon.svg" alt="" width="24" />
          <span>vecbench</span>
        </a>
        <nav>
          {SECTIONS.map(([view, name]) => (
            <a key={view} href={href(view)} aria-current={view === section && "page"}>
              {name}
            </a>
          ))}
        </nav>
        {!needsSignIn && <Account />}
        <button
          type="button"
          class="quiet"
          aria-label={`Use the ${otherTheme} theme`}
          onClick={switchTheme}
        >
          <svg width="16" viewBox="0 0 16 16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 1.5a6.5 6.5 0 010 13z" fill="currentColor" />
          </svg>
        </button>
      </header>
      {offline !== null && (
        <div class="banner">
          <Notice tone="warning" role="alert">
            <strong>No connection to the service</strong> since {dateTime(offline)}. What you see
            may be out of date. Trying again…
          </Notice>
        </div>
      )}
      <main ref={main} tabIndex={-1}>
        {needsSignIn ? <SignIn /> : <View key={page} {...current} />}
      </main>
      {!needsSignIn && <DialogHost />}
      <footer class="meta">
        <span>vecbench {service?.version}</span>
        <span>Times are in {TIME_ZONE}</span>
        <Download url="openapi.json" file="openapi.json">
          API
        </Download>
      </footer>
    </>
  );
}
