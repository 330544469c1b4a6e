import type { VNode } from "preact";
import {
  api,
  type DeviceRecord,
  type Finding,
  type Page,
  type Run,
  type Series,
  usePolling,
} from "@/api";
import {
  ActionTag,
  Advice,
  Await,
  Download,
  HostLink,
  IfMay,
  LabelChips,
  LinkButton,
  Notice,
  Paged,
  PageHead,
  Panel,
  Status,
  TimeAgo,
} from "@/components";
import { count, deviceName, href, humanize, param } from "@/lib";
import { allSeriesUrl, DeviceUnits } from "../compute/compute";
import { InMaintenance } from "../maintenance/maintenance";
import { RunList } from "../run/run_list";
import { DeviceActions } from "../selection/actions";
import { About, Heartbeat } from "./about";
import { CommandButtons } from "./commands";
import { EarlierFindings, OpenFindings } from "./findings";
import { LatestReadings } from "./readings";
import { UnfinishedJobs } from "./retest";
import { SeriesPicker } from "./series_picker";

function Head({ device }: { device: DeviceRecord }): VNode {
  return (
    <PageHead
      title={deviceName(device)}
      aside={
        <>
          <LinkButton
            to={href("findings", null, { device: device.id, state: "all" })}
            text="All findings"
          />
          <LinkButton to={href("compare", null, { of: "devices", a: device.id })} text="Compare" />
          <DeviceActions devices={[device]} />
          <CommandButtons device={device} />
          {device.local && (
            <IfMay scope="submit">
              <a class="button primary" href={href("jobs", null, { device: device.alias })}>
                New job
              </a>
            </IfMay>
          )}
        </>
      }
    >
      {device.retired ? <span class="chip">Retired</span> : <Status health={device.health} />}
      <ActionTag action={device.action} />
      {device.heartbeat?.stopping && <span class="chip">Service stopped</span>}
      {device.recent_problems > 1 && (
        <a class="row" href={href("offenders")} title="List the repeat offenders">
          <Status health="warning">{count(device.recent_problems, "problem")} in 90 days</Status>
        </a>
      )}
      <span>{device.model}</span>
      <HostLink host={device.host} />
      {device.last_run_at && (
        <span>
          Last run <TimeAgo time={device.last_run_at} />
        </span>
      )}
      <LabelChips labels={device.labels} />
    </PageHead>
  );
}

function Retirement({ device }: { device: DeviceRecord }): VNode | null {
  if (!device.retired_at) return null;
  return (
    <Notice tone={device.still_in_service ? "warning" : "unknown"}>
      {device.still_in_service && (
        <p>
          <strong>Still in service.</strong> Its node goes on reporting it, so work may still run on
          it. Remove the card, or put it back in service.
        </p>
      )}
      It was retired <TimeAgo time={device.retired_at} />
      {device.retired_by && ` by ${device.retired_by}`}, and is not part of the fleet.{" "}
      {device.retirement_comment}
    </Notice>
  );
}

export function DeviceView({ id }: { id: string }): VNode {
  const record = usePolling<DeviceRecord>(api(["devices", id]));
  const findings = usePolling<Page<Finding>>(api(["findings"], { device: id, limit: 1000 }));
  const series = usePolling<Page<Series>>(allSeriesUrl(id));
  const runsUrl = api(["runs"], { device: id, limit: 6, cursor: param("cursor") });
  const runs = usePolling<Page<Run>>(runsUrl, true);
  const known = findings.data?.items ?? [];

  return (
    <Await query={record}>
      {(device) => (
        <>
          <Head device={device} />
          <Retirement device={device} />
          <InMaintenance device={device} />
          {device.health_reasons
            .filter((reason) => !reason.finding_id)
            .map((reason) => (
              <Notice key={reason.text} tone={reason.health}>
                {humanize(reason.text)}
                <Advice of={reason} />
              </Notice>
            ))}
          <UnfinishedJobs filter={{ device: device.id }} />
          <OpenFindings findings={known} device={device} />
          <EarlierFindings findings={known} device={device} />
          <Panel title="History">
            <Await query={findings}>
              {(found) => (
                <Await query={series}>
                  {({ items }) => (
                    <SeriesPicker device={device} series={items} findings={found.items} />
                  )}
                </Await>
              )}
            </Await>
          </Panel>
          <LatestReadings findings={known} device={device} />
          {series.data && <DeviceUnits series={series.data.items} />}
          {device.last_run_at && (
            <Panel
              title="Runs"
              aside={
                <>
                  <a href={href("runs", null, { device: id })}>Filter</a>
                  <Download url={api(["runs"], { device: id, format: "csv" })} file={`${id}.csv`}>
                    Download all as CSV
                  </Download>
                </>
              }
            >
              <Paged query={runs} empty="There are no runs.">
                {(items) => <RunList runs={items} />}
              </Paged>
            </Panel>
          )}
          <Heartbeat device={device} />
          <About device={device} />
        </>
      )}
    </Await>
  );
}
