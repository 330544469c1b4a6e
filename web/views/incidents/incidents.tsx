import type { VNode } from "preact";
import {
  api,
  type Finding,
  type Incident,
  type ListedIncident,
  type Page,
  POLL_MS,
  usePolling,
  useQuery,
} from "@/api";
import {
  Advice,
  Affects,
  Await,
  DeviceLink,
  LinkButton,
  Paged,
  PageHead,
  Panel,
  ShowMore,
  Status,
  TimeAgo,
} from "@/components";
import { change, count, fixed, groupBy, href, humanize, labelOf, param } from "@/lib";
import { Actions, ActionText } from "../findings/actions";
import { isOpen, StateButtons } from "../findings/state";
import { DeviceActions } from "../selection/actions";

const FIRST_ROWS = 50;
const SAMPLED_FINDINGS = 20;

// An incident's findings share a cause, so its newest ones tell what to do and what is affected.
function useOpenFindings(incident: Incident): Finding[] {
  const filter = { incident: incident.id, state: "open,acknowledged", limit: SAMPLED_FINDINGS };
  const url = isOpen(incident) ? api(["findings"], filter) : null;
  return useQuery<Page<Finding>>(url, { every: POLL_MS }).data?.items ?? [];
}

export function IncidentCard(props: {
  incident: Incident & Partial<ListedIncident>;
  hasLink?: boolean;
}): VNode {
  const { incident, hasLink = true } = props;
  const { id, open_count: open, health, matching_devices: matching = open } = incident;
  const findings = useOpenFindings(incident);
  const lastAction = incident.actions.at(-1);
  const scope = isOpen(incident) ? count(open, "device") : "all of its accepted findings";
  return (
    <article class="panel finding" aria-label={`Incident: ${incident.summary}`}>
      <div class="stack tight">
        <p class="meta">
          <Status health={isOpen(incident) ? (health ?? "warning") : "healthy"}>Incident</Status>
          {health && <strong>{labelOf(health)}</strong>}
          <span class="chip">{labelOf(incident.state)}</span>
          <span>
            Opened <TimeAgo time={incident.opened_at} />
          </span>
          {isOpen(incident) && <span>{fixed(open)} still affected</span>}
          {matching < open && <span>{fixed(matching)} in this filter</span>}
          {health !== undefined && (
            <a href={href("findings", null, { incident: id, state: "all" })}>Its findings</a>
          )}
          <Affects parts={[...new Set(findings.flatMap((each) => each.affects))]} />
        </p>
        <p>
          <strong>{humanize(incident.summary)}</strong>
        </p>
        {[...groupBy(findings, (each) => each.action)].map(
          ([action, [first]]) => first && <Advice key={action} of={first} />,
        )}
        {hasLink && lastAction && <ActionText {...lastAction} />}
      </div>
      <div class="row">
        {hasLink && <LinkButton to={href("incidents", id)} text="Devices" />}
        {incident.what === "driver" && (
          <LinkButton to={href("compare", null, { of: "groups" })} text="Compare drivers" />
        )}
        <StateButtons
          finding={incident}
          url={api(["incidents", id])}
          scope={`This applies to ${scope}. `}
        />
      </div>
    </article>
  );
}

function cards(incidents: Incident[]): VNode[] {
  return incidents.map((each) => <IncidentCard key={each.id} incident={each} />);
}

export function IncidentsView(): VNode {
  const query = usePolling<Page<Incident>>(
    api(["incidents"], { limit: 25, cursor: param("cursor") }),
  );
  return (
    <>
      <PageHead title="Incidents">Problems that hit many devices at once, newest first</PageHead>
      <Paged query={query} empty="There have been no incidents.">
        {cards}
      </Paged>
    </>
  );
}

export function IncidentView({ id }: { id: string }): VNode {
  const query = usePolling<Incident>(api(["incidents", id]));
  const rows = Math.max(Number(param("rows")) || 0, FIRST_ROWS);
  return (
    <Await query={query}>
      {(incident) => (
        <>
          <PageHead
            title="Incident"
            aside={
              <DeviceActions
                devices={incident.devices
                  .filter(isOpen)
                  .map(({ device_id: id, host }) => ({ id, host }))}
              />
            }
          />
          <IncidentCard incident={incident} hasLink={false} />
          <Actions actions={incident.actions} />
          <Panel title="Devices">
            <ol class="list">
              {incident.devices.slice(0, rows).map((each) => (
                <li key={each.device_id} class="entry">
                  <span class="row">
                    <DeviceLink id={each.device_id} host={each.host} /> <small>{each.model}</small>
                  </span>
                  <span class="row">
                    {each.change_pct !== null && (
                      <strong class="number">{change(each.change_pct)}</strong>
                    )}
                    <a
                      class="chip"
                      href={href("findings", each.finding_id)}
                      title="Open its finding"
                    >
                      {labelOf(each.state)}
                    </a>
                  </span>
                </li>
              ))}
            </ol>
            <ShowMore shown={rows} of={incident.devices.length} />
          </Panel>
        </>
      )}
    </Await>
  );
}
