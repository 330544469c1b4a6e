import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DeviceRecord, Finding, Series } from "@/api";
import { Status } from "@/components";
import {
  byImportance,
  count,
  figure,
  go,
  groupBy,
  isHealthSeries,
  hrefWith,
  isUnit,
  param,
  seriesDetail,
  seriesLabel,
  seriesName,
} from "@/lib";
import { isOpen } from "../findings/state";
import { SeriesHistory } from "./history";

// A sweep alone has sixty series, so those beyond this number go in a menu.
const MAX_CARDS = 4;
const MAX_FOUND = 12;

function lastFigure({ points: [point], unit }: Series): string {
  return point?.verified === false ? "Wrong result" : figure(point?.value ?? null, unit);
}

function groupOf(series: Series): string {
  if (isUnit(series)) return "Compute units";
  if (isHealthSeries(series)) return "Health suite";
  return series.tool && series.tool !== "vecbench" ? series.tool : series.benchmark;
}

// A size can be typed in digits too, although the label shows it as a power.
function matches(series: Series, typed: string): boolean {
  const text = `${groupOf(series)} ${seriesLabel(series)}`.toLowerCase();
  return typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word) || word === String(series.n));
}

// Shows a card for each of a device's main series, above the history of the chosen one.
export function SeriesPicker(props: {
  device: DeviceRecord;
  series: Series[];
  findings: Finding[];
}): VNode {
  const { device, findings } = props;
  const [typed, setTyped] = useState("");
  const all = byImportance(props.series);
  const open = findings.filter(isOpen);
  const slow = new Set(open.map((finding) => finding.series_id));
  const worst = device.health_reasons.map(
    (reason) => open.find(({ id }) => id === reason.finding_id)?.series_id,
  );
  const chosen = [Number(param("series")), ...worst, ...slow, all[0]?.id].find((id) =>
    all.some((series) => series.id === id),
  );
  if (!chosen) return <p class="muted">This device has no runs yet.</p>;
  // The compute units have a table of their own, and a hot card is slow in all twelve at once.
  const main = all.filter((series) => !isUnit(series));
  const slowUnits = all.filter((series) => isUnit(series) && slow.has(series.id));
  const hasCard = (series: Series): boolean =>
    series.id === chosen ||
    (isUnit(series)
      ? slowUnits.slice(0, MAX_CARDS).includes(series)
      : main.indexOf(series) < MAX_CARDS || slow.has(series.id));
  const found = all.filter((series) => matches(series, typed));
  return (
    <>
      {!all.every(hasCard) && (
        <div class="row">
          <label class="row">
            All {all.length} series
            <select
              value={chosen}
              onChange={(event) => go(hrefWith({ series: event.currentTarget.value }))}
            >
              {[...groupBy(all, groupOf)].map(([group, members]) => (
                <optgroup key={group} label={group}>
                  {members.map((each) => (
                    <option key={each.id} value={each.id}>
                      {seriesLabel(each)} ({count(each.points_total, "run")})
                    </option>
                  ))}
                </optgroup>
              ))}
            </select>
          </label>
          <input
            type="search"
            aria-label="Search the series"
            placeholder="Search the series"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          <small aria-live="polite">
            {typed && `${found.length} found`}
            {typed && found.length > MAX_FOUND && `, ${MAX_FOUND} shown`}
          </small>
        </div>
      )}
      <div class="series" role="group" aria-label="Series">
        {(typed ? found.slice(0, MAX_FOUND) : all.filter(hasCard)).map((series) => (
          <a
            key={series.id}
            class="card"
            href={hrefWith({ series: series.id })}
            aria-current={series.id === chosen}
          >
            <span>
              {seriesName(series)} {slow.has(series.id) && <Status health="warning">slow</Status>}
            </span>
            <strong>{lastFigure(series)}</strong>
            <small>{seriesDetail(series)}</small>
          </a>
        ))}
      </div>
      <SeriesHistory key={chosen} deviceId={device.id} seriesId={chosen} findings={findings} />
    </>
  );
}
