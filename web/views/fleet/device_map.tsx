import type { VNode } from "preact";
import type { FleetDevice, Overview } from "@/api";
import {
  ACTION_NAMES,
  affectsText,
  HealthCounts,
  HEALTHS,
  HostLink,
  hrefFiltered,
  Icon,
  Panel,
  Select,
} from "@/components";
import {
  count,
  deviceName,
  dimensionName,
  go,
  href,
  hrefWith,
  humanize,
  isDimension,
  labelDimensions,
  param,
  rangeName,
} from "@/lib";
import { adviceOf, mainReason } from "./reasons";

type Group = Overview["map"]["groups"][number];

function cell(device: FleetDevice): VNode {
  const { id, health } = device;
  const { action, advice } = adviceOf(device);
  const reason = mainReason(device);
  const name = `${deviceName(device)}: ${health}${device.maintenance_until ? ", in maintenance" : ""}`;
  const lines = [
    name,
    reason && humanize(reason.text),
    affectsText(reason?.affects ?? []),
    action && `${ACTION_NAMES[action]}: ${advice?.replaceAll("`", "") ?? ""}`,
  ];
  return (
    <a
      key={id}
      class={device.maintenance_until ? `${health} in-maintenance` : health}
      href={href("devices", id)}
      title={lines.filter(Boolean).join("\n")}
      aria-label={name}
    >
      <Icon health={health} />
    </a>
  );
}

function Cells({ group: { from, devices }, by }: { group: Group; by: string }): VNode {
  return (
    <li class="cells">
      <span title={from}>{by === "host" ? <HostLink host={from} /> : rangeName([from])}</span>
      <div class="row">{devices.map(cell)}</div>
    </li>
  );
}

function Tile({ group: { from, to, health: counts }, by }: { group: Group; by: string }): VNode {
  const range = [...new Set([from, to])];
  return (
    <li>
      <a class="card tile" href={hrefFiltered({ [by]: range })}>
        <span title={rangeName(range)}>{rangeName(range)}</span>
        <span class="shares" aria-hidden="true">
          {HEALTHS.filter((health) => counts[health] > 0).map((health) => (
            <i key={health} class={health} style={{ flexGrow: counts[health] }} />
          ))}
        </span>
        <HealthCounts counts={counts} />
      </a>
    </li>
  );
}

export function GroupBy({ value, dimensions }: { value: string; dimensions: string[] }): VNode {
  return (
    <Select
      label="Group by"
      value={value}
      options={[...new Set([...dimensions, value])].map((each) => [each, dimensionName(each)])}
      onChange={(by) => go(hrefWith({ by }))}
    />
  );
}

// The service names the devices of a small fleet, which get a cell each. A larger one gets tiles.
export function DeviceMap({ fleet }: { fleet: Overview }): VNode {
  const { by, groups } = fleet.map;
  const hasCells = groups.some(({ devices }) => devices.length > 0);
  const dimensions = ["host", "model", ...labelDimensions(fleet.label_names), "version"];
  const chosen = [param("by") ?? ""].find(isDimension) ?? "host";
  return (
    <Panel title="Map" aside={<GroupBy value={chosen} dimensions={dimensions} />}>
      {!hasCells && (
        <p class="muted">
          {count(fleet.devices, "device")} by {dimensionName(by)}. Click a tile to see its devices.
        </p>
      )}
      <ul class="map">
        {groups.map((group) =>
          hasCells ? (
            <Cells key={group.from} group={group} by={by} />
          ) : (
            <Tile key={group.from} group={group} by={by} />
          ),
        )}
      </ul>
    </Panel>
  );
}
