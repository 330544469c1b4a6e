import type { VNode } from "preact";
import { api } from "../../api/client";
import { SELDOM_MS, useQuery } from "../../api/hooks";
import type { DeviceRecord, Finding, Page, Run, Series } from "../../api/types";
import { ranked } from "../../lib/lists";
import { deviceName } from "../../lib/naming";
import { prose } from "../../lib/prose";
import { href } from "../../lib/router";
import { Download } from "../../parts/download";
import { PageHead, Panel } from "../../parts/layout";
import { Ago, LabelChips, Pager } from "../../parts/links";
import { Loaded, Notice } from "../../parts/loaded";
import { Status } from "../../parts/status";
import { FindingCard, isLive } from "../findings/card";
import { RunList } from "../run/run_list";
import { About, Heartbeat } from "./about";
import { History } from "./history";
import { chosenSeries, SeriesPicker } from "./series_picker";

function Head({ device }: { device: DeviceRecord }): VNode {
  return (
    <PageHead
      title={deviceName(device)}
      aside={
        <>
          <a class="button" href={href("findings", null, { device: device.id, state: "all" })}>
            All findings
          </a>
          <a class="button" href={href("compare", null, { of: "devices", a: device.id })}>
            Compare
          </a>
          {device.local && (
            <a class="button primary" href={href("jobs", null, { device: device.alias })}>
              New job
            </a>
          )}
        </>
      }
    >
      {device.retired ? <span class="chip">Retired</span> : <Status health={device.health} />}
      <span>{device.model}</span>
      {device.last_run_at && (
        <span>
          Last run <Ago time={device.last_run_at} />
        </span>
      )}
      <LabelChips labels={device.labels} />
    </PageHead>
  );
}

export function DeviceView({ id, params }: { id: string; params: URLSearchParams }): VNode {
  const fresh = { every: SELDOM_MS };
  const record = useQuery<DeviceRecord>(api(["devices", id]), fresh);
  const findings = useQuery<Page<Finding>>(api(["findings"], { device: id, limit: 1000 }), fresh);
  const series = useQuery<Page<Series>>(
    api(["devices", id, "history"], { points: 1, limit: 1000 }),
    fresh,
  );
  // Runs are large, so they are read again only when there is a new one.
  const runsUrl = api(["runs"], { device: id, limit: 6, cursor: params.get("cursor") });
  const runs = useQuery<Page<Run>>(
    record.data ? `${runsUrl}#${record.data.last_run_at ?? ""}` : null,
    { keep: true },
  );

  const history = (device: DeviceRecord, all: Series[], found: Finding[]): VNode => {
    const chosen = chosenSeries(all, device, found, params.get("series"));
    if (chosen === undefined) return <p class="muted">It has no runs yet.</p>;
    return (
      <>
        <SeriesPicker all={all} chosen={chosen} findings={found} />
        <History
          key={chosen}
          deviceId={device.id}
          seriesId={chosen}
          findings={found}
          params={params}
        />
      </>
    );
  };
  return (
    <Loaded query={record}>
      {(device) => (
        <>
          <Head device={device} />
          {device.retired_at && (
            <Notice tone="unknown">
              It was retired <Ago time={device.retired_at} />, and is no part of the fleet.{" "}
              {device.retirement_comment}
            </Notice>
          )}
          {device.health_reasons
            .filter((reason) => !reason.finding_id)
            .map((reason) => (
              <Notice key={reason.text} tone={reason.health}>
                {prose(reason.text)}
              </Notice>
            ))}
          {ranked(findings.data?.items.filter(isLive) ?? [], ({ kind }) => [kind !== "silent"]).map(
            (finding) => (
              <FindingCard key={finding.id} finding={finding} reasons={device.health_reasons} />
            ),
          )}
          <Panel title="History">
            <Loaded query={findings}>
              {(found) => (
                <Loaded query={series}>{({ items }) => history(device, items, found.items)}</Loaded>
              )}
            </Loaded>
          </Panel>
          {device.last_run_at && (
            <Panel
              title="Runs"
              aside={
                <Download url={api(["runs"], { device: id, format: "csv" })} file={`${id}.csv`}>
                  Download the last 1,000 as CSV
                </Download>
              }
            >
              <Loaded query={runs}>
                {({ items, next }) => (
                  <>
                    <RunList runs={items} linkTo={(run) => href("runs", run.id)} />
                    <Pager next={next} />
                  </>
                )}
              </Loaded>
            </Panel>
          )}
          <Heartbeat device={device} />
          <About device={device} />
        </>
      )}
    </Loaded>
  );
}
