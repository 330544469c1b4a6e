import type { VNode } from "preact";
import { type Overview, usePolling } from "@/api";
import {
  ACTION_NAMES,
  Await,
  Filter,
  HEALTHS,
  hrefFiltered,
  PageHead,
  Status,
  useFilteredUrl,
} from "@/components";
import {
  count,
  filterEntries,
  fixed,
  href,
  hrefWithFilter,
  isDimension,
  param,
  Redirect,
} from "@/lib";
import { IncidentCard } from "../incidents/incidents";
import { FleetActions } from "./actions";
import { DeviceList, listParams } from "./device_list";
import { DeviceMap } from "./device_map";
import { Distributions } from "./distributions";
import { AcceptanceReport } from "./report";
import { RetiredInService } from "./retired";
import { Welcome } from "./welcome";

// Returns the attributes of a link that turns a filter on or, if it is on, off.
function toggle(name: string, value: string): { href: string; "aria-current": boolean } {
  const isOn = param(name) === value;
  return { href: hrefFiltered({ [name]: isOn ? null : value }), "aria-current": isOn };
}

function Counts({ fleet }: { fleet: Overview }): VNode {
  const actions = Object.entries(ACTION_NAMES)
    .reverse()
    .flatMap(([action, name]) =>
      fleet.actions
        .filter(({ value }) => value === action)
        .map((each) => (
          <a key={action} class="card" {...toggle("action", action)}>
            <strong>{fixed(each.count)}</strong> {name}
          </a>
        )),
    );
  return (
    <>
      <div class="counts" role="group" aria-label="Devices by health">
        {HEALTHS.map((health) => (
          <a
            key={health}
            class={fleet.health[health] > 0 ? "card" : "card none"}
            {...toggle("health", health)}
          >
            <strong>{fixed(fleet.health[health])}</strong> <Status health={health} />
          </a>
        ))}
      </div>
      {actions.length > 0 && (
        <div class="row actions" role="group" aria-label="Devices by action">
          <span class="muted">What to do</span>
          {actions}
        </div>
      )}
    </>
  );
}

function Summary({ fleet }: { fleet: Overview }): VNode {
  const { devices, fleet_devices: all } = fleet;
  return (
    <>
      <span role="status">
        {param("retired")
          ? count(devices, "retired device")
          : `${devices < all ? `${fixed(devices)} of ` : ""}${count(all, "device")}`}
      </span>
      <a href={hrefWithFilter("findings")}>{count(fleet.open_findings, "open finding")}</a>
      <a href={hrefWithFilter("runs")}>Runs</a>
      <a href={href("offenders")}>Repeat offenders</a>
      <a href={href("maintenance")}>
        {fleet.in_maintenance > 0 ? `${fixed(fleet.in_maintenance)} in maintenance` : "Maintenance"}
      </a>
      <a href={href("compare", null, { of: "groups" })}>Compare drivers</a>
      {fleet.retired > 0 && !param("retired") && (
        <a {...toggle("retired", "true")}>{fixed(fleet.retired)} retired</a>
      )}
    </>
  );
}

export function FleetView(): VNode {
  const by = [param("by") ?? ""].find(isDimension);
  const query = usePolling<Overview>(useFilteredUrl("overview", { by, ...listParams() }), true);
  const { data, error, isLoading } = query;
  const isFiltered = filterEntries().length > 0;
  if (!isFiltered && !data && !error) return <Await query={query}>{() => null}</Await>;
  // Retired devices can be reached only from here, so with any the fleet is never skipped.
  if (!isFiltered && !isLoading && data?.retired === 0 && data.devices === data.fleet_devices) {
    if (data.measured === 0 && data.hosts.length <= 1) return <Welcome />;
    if (data.devices === 1)
      return <Redirect to={href("devices", data.map.groups[0]?.devices[0]?.id)} />;
  }

  const hosts = param("retired") ? [] : (data?.hosts ?? []);
  return (
    <>
      <PageHead title="Fleet" aside={data?.devices ? <FleetActions hosts={hosts} /> : null}>
        {data && <Summary fleet={data} />}
      </PageHead>
      <Filter />
      <Await query={query}>
        {(fleet) => (
          <>
            <Counts fleet={fleet} />
            {fleet.retired_in_service > 0 && <RetiredInService total={fleet.retired_in_service} />}
            {fleet.incidents.map((each) => (
              <IncidentCard key={each.id} incident={each} />
            ))}
            <DeviceList fleet={fleet} />
            {fleet.devices > 0 && <DeviceMap fleet={fleet} />}
            {hosts.length > 0 && <AcceptanceReport hosts={hosts} />}
            <Distributions fleet={fleet} />
          </>
        )}
      </Await>
    </>
  );
}
