import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type DeviceRecord, type Finding, type Page, type Series, useQuery } from "@/api";
import { ActionTag, Await, Status, TimeAgo } from "@/components";
import {
  byImportance,
  change,
  commaList,
  figure,
  href,
  humanize,
  isComparable,
  readingsOf,
  seriesDetail,
  seriesName,
  shortName,
} from "@/lib";
import { allSeriesUrl } from "../compute/compute";

const KEY_FIGURES = 4;
const KEY_READINGS = ["Temperature", "Power", "SM clock", "Throttling", "PCIe link", "NVLinks"];

interface Props {
  devices: DeviceRecord[];
  findings: Finding[];
  ticked: string[];
  onTick?: (id: string) => void;
}

// A wrong, contended or excluded result is not compared.
function latest({ points: [point] }: Series): number | null {
  return point?.eligible ? point.value : null;
}

function latestText(series: Series): string {
  if (series.points[0]?.verified === false) return "Wrong result";
  return latest(series) === null ? "Does not count" : figure(latest(series), series.unit);
}

// Returns how much faster a series is than the median of `others`, in percent.
function leadOver(series: Series, others: Series[]): number | null {
  const values = others.flatMap((each) => latest(each) ?? []).sort((a, b) => a - b);
  const middle = (values.length - 1) / 2;
  const median = ((values[Math.floor(middle)] ?? 0) + (values[Math.ceil(middle)] ?? 0)) / 2;
  const value = latest(series);
  if (!value || !median) return null;
  return 100 * ((series.better === "lower" ? median / value : value / median) - 1);
}

function Card(
  props: Props & {
    device: DeviceRecord;
    keySeries: Series[];
    siblings: Series[]; // The series of the host's other cards of this model.
    onLoad: (series: Series[]) => void;
  },
): VNode {
  const { device, onTick } = props;
  const { id, health_reasons: reasons, reading } = device;
  const name = shortName(device);
  // A node may never have a figure that counts toward health, and nobody needs to act on that.
  const hasHealth = device.kind !== "node" || reasons[0]?.code !== "not_measured";
  const query = useQuery<Page<Series>>(`${allSeriesUrl(id)}#${device.last_run_at ?? ""}`, {
    keep: true,
  });
  // eslint-disable-next-line react-hooks/exhaustive-deps -- onLoad is new at every render.
  useEffect(() => props.onLoad(query.data?.items ?? []), [query.data]);
  const figureRow = (series: Series): VNode => {
    const lead = leadOver(
      series,
      props.siblings.filter((each) => isComparable(each, series)),
    );
    const text = change(lead);
    const isAmbiguous =
      props.keySeries.filter((key) => seriesName(key) === seriesName(series)).length > 1;
    return (
      <div key={series.id}>
        <dt title={seriesDetail(series)}>
          {commaList(seriesName(series), isAmbiguous && seriesDetail(series))}
        </dt>
        <dd>
          <a href={href("devices", id, { series: series.id })}>{latestText(series)}</a>{" "}
          {props.findings.some((each) => each.series_id === series.id) ? (
            <Status health="warning">{lead === null ? "Slow" : text}</Status>
          ) : (
            lead !== null && <small>{text}</small>
          )}
        </dd>
      </div>
    );
  };
  return (
    <li class="panel tight">
      <div class="row">
        {onTick && (
          <input
            type="checkbox"
            aria-label={`Select ${name}`}
            checked={props.ticked.includes(id)}
            onChange={() => onTick(id)}
          />
        )}
        <h2>
          <a href={href("devices", id)}>{name}</a>
        </h2>
        <small class="grow number">
          {device.last_run_at && <TimeAgo time={device.last_run_at} />}
        </small>
      </div>
      <small>{device.model}</small>
      {hasHealth && (
        <p class="row">
          {device.retired ? <span class="chip">Retired</span> : <Status health={device.health} />}
          <ActionTag action={device.action} />
        </p>
      )}
      <Await query={query}>
        {({ items }) => (
          <dl>
            {props.keySeries
              .flatMap((key) => byImportance(items).find((each) => isComparable(each, key)) ?? [])
              .map(figureRow)}
            {(reading ? readingsOf(reading.telemetry) : [])
              .flatMap(([, readings]) => readings)
              .filter((each) => KEY_READINGS.includes(each.name))
              .map((each) => (
                <div key={each.name}>
                  <dt>{each.name}</dt>
                  <dd>{each.text}</dd>
                </div>
              ))}
          </dl>
        )}
      </Await>
      {hasHealth && reasons[0] && <small>{humanize(reasons[0].text)}</small>}
    </li>
  );
}

// Shows devices side by side, with the same figures for each: their most important ones, and any
// on which one of them has an open finding.
export function Cards(props: Props): VNode {
  const [loaded, setLoaded] = useState(new Map<string, Series[]>());
  const seriesOf = ({ id }: DeviceRecord): Series[] => loaded.get(id) ?? [];
  const keySeries = props.devices
    .flatMap((device) =>
      byImportance(seriesOf(device)).filter(
        ({ id }, rank) => rank < KEY_FIGURES || props.findings.some((f) => f.series_id === id),
      ),
    )
    .filter((series, i, all) => all.findIndex((each) => isComparable(each, series)) === i);
  return (
    <ul class="host-cards" aria-label="Devices">
      {props.devices.map((device) => (
        <Card
          {...props}
          key={device.id}
          device={device}
          keySeries={keySeries}
          siblings={props.devices
            .filter((each) => each !== device && each.model === device.model && !each.retired)
            .flatMap(seriesOf)}
          onLoad={(series) => setLoaded((old) => new Map(old).set(device.id, series))}
        />
      ))}
    </ul>
  );
}
