import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { api } from "../../api/client";
import { SELDOM_MS, useQuery } from "../../api/hooks";
import type { DeviceRecord, Finding } from "../../api/types";
import { change, dateTime, figure, fixed, percent, words } from "../../lib/format";
import { deviceName, seriesDetail, seriesName } from "../../lib/naming";
import { prose } from "../../lib/prose";
import { href } from "../../lib/router";
import { Exclusion } from "../../parts/decision";
import { Facts, PageHead, Panel, Table } from "../../parts/layout";
import { Loaded } from "../../parts/loaded";
import { History } from "../device/history";
import { FindingCard } from "./card";

const REFERENCES = {
  history: "Baseline before",
  peers: "Peers' median",
  expected: "Expected of the model",
};

function Figures({ finding: { evidence, series, ...finding } }: { finding: Finding }): VNode {
  return (
    <Facts
      of={{
        Series: series && `${seriesName(series)}, ${seriesDetail(series)}`,
        [REFERENCES[evidence.against ?? "history"]]: figure(evidence.baseline, evidence.unit),
        "Slow level": figure(evidence.level, evidence.unit),
        "Change in speed": change(finding.change_pct),
        "With earlier steps":
          evidence.total_change_pct !== finding.change_pct && change(evidence.total_change_pct),
        [evidence.peers ? "Spread between peers" : "Noise between runs"]: percent(
          evidence.noise_pct,
          2,
        ),
        Peers: evidence.peers && fixed(evidence.peers),
        Source: evidence.source,
        Shape: evidence.shape && words(evidence.shape),
        "Runs that show it": evidence.runs && fixed(evidence.runs),
        Confirmed: evidence.confirmed ? "Yes" : "Not yet",
        Doubt: evidence.may_be_contention && "Other work may be the cause",
        Closed: finding.closed_at && dateTime(finding.closed_at),
      }}
    />
  );
}

// A fault's events, or else a slowdown's first and last run. None of these runs is excluded, or
// it would be no evidence.
function Runs({ finding }: { finding: Finding }): VNode {
  const { events } = finding.evidence;
  const ends = [
    { at: finding.first_seen_at, run_id: finding.first_run_id, detail: "The first slow run" },
    { at: finding.last_seen_at, run_id: finding.last_run_id, detail: "The last slow run" },
  ].slice(0, finding.first_run_id === finding.last_run_id ? 1 : 2);
  return (
    <ul class="list">
      {(events.length > 0 ? events : ends).map(({ at, run_id: runId, detail }) => (
        <li key={`${at} ${detail}`} class="entry">
          <span>
            {prose(detail)}{" "}
            <small>{runId ? <a href={href("runs", runId)}>{dateTime(at)}</a> : dateTime(at)}</small>
          </span>
          {runId && finding.resolution !== "retracted" && (
            <Exclusion runId={runId} isExcluded={false} />
          )}
        </li>
      ))}
    </ul>
  );
}

function Details({ finding, params }: { finding: Finding; params: URLSearchParams }): VNode {
  const findings = useMemo(() => [finding], [finding]);
  const device = useQuery<DeviceRecord>(api(["devices", finding.device_id]), { every: SELDOM_MS });
  return (
    <>
      <PageHead
        title={`${words(finding.kind)} on ${deviceName({ id: finding.device_id, host: finding.host })}`}
      >
        {finding.model}
      </PageHead>
      <FindingCard
        finding={finding}
        reasons={device.data?.health_reasons}
        showsDevice
        linksOn={false}
      />
      {finding.kind !== "silent" && (
        <Panel title="Evidence">
          <Figures finding={finding} />
          <Runs finding={finding} />
        </Panel>
      )}
      {finding.cause.changes.length > 0 && (
        <Panel title="What changed at the onset">
          <Table name="Changes" head={["What", "Before", "After"]}>
            {finding.cause.changes.map(({ what, before, after }) => (
              <tr key={what}>
                <th scope="row">
                  {words(what).replace(/^(Sm|Vbios|Os|Ecc|Pci)/, (name) => name.toUpperCase())}
                </th>
                <td>{prose(before)}</td>
                <td>{prose(after)}</td>
              </tr>
            ))}
          </Table>
        </Panel>
      )}
      {finding.series_id !== null && (
        <Panel title="History">
          <History
            deviceId={finding.device_id}
            seriesId={finding.series_id}
            findings={findings}
            params={params}
          />
        </Panel>
      )}
      {finding.actions.length > 0 && (
        <Panel title="What people did">
          <ul class="list">
            {finding.actions.map(({ at, action, comment }) => (
              <li key={at} class="entry">
                <span>
                  <strong>{action === "open" ? "Reopened" : words(action)}</strong> {comment}
                </span>
                <small>{dateTime(at)}</small>
              </li>
            ))}
          </ul>
        </Panel>
      )}
    </>
  );
}

export function FindingView({ id, params }: { id: string; params: URLSearchParams }): VNode {
  const query = useQuery<Finding>(api(["findings", id]), { every: SELDOM_MS });
  return (
    <Loaded query={query}>{(finding) => <Details finding={finding} params={params} />}</Loaded>
  );
}
