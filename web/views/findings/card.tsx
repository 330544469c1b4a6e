import type { VNode } from "preact";
import { api } from "../../api/client";
import type { Finding, FindingState, Health, Reason } from "../../api/types";
import { words } from "../../lib/format";
import { prose } from "../../lib/prose";
import { href } from "../../lib/router";
import { Decision } from "../../parts/decision";
import { Ago, DeviceLink } from "../../parts/links";
import { Status } from "../../parts/status";

// Of a finding or an incident.
type Stated = Pick<Finding, "kind" | "state">;

export function isLive(finding: Stated): boolean {
  return finding.state === "open" || finding.state === "acknowledged";
}

function isSlowdown(finding: Stated): boolean {
  return finding.kind === "regression" || finding.kind === "outlier";
}

// Whether a slowdown fails its device is part of the verdict on the device, so without that it has
// no tone.
function toneOf(finding: Finding, reasons: Reason[]): Health | undefined {
  if (!isLive(finding)) return "healthy";
  if (!isSlowdown(finding)) return finding.kind === "silent" ? "unknown" : "failing";
  return reasons.find((reason) => reason.finding_id === finding.id)?.health;
}

// `scope` says whom it applies to, if that is more than one.
export function Decisions({
  finding,
  url,
  scope = "",
}: {
  finding: Stated;
  url: string;
  scope?: string;
}): VNode {
  const decision = (state: FindingState, name: string, effect: string): VNode => (
    <Decision name={name} effect={scope + effect} url={url} patch={{ state }} />
  );
  return (
    <>
      {finding.state === "open"
        ? decision(
            "acknowledged",
            "Acknowledge",
            "This marks it as seen. It still counts toward the device's health.",
          )
        : decision("open", "Reopen", "This takes the acknowledgement back.")}
      {isSlowdown(finding)
        ? decision(
            "accepted",
            "Accept level",
            "The slower level becomes the baseline, and the finding closes. This cannot be undone.",
          )
        : decision(
            "resolved",
            "Resolve",
            finding.kind === "silent"
              ? "This closes it, and no heartbeat is awaited until the next one comes."
              : "This clears the fault, as after a repair. If a newer run shows it, a new finding opens.",
          )}
    </>
  );
}

interface Props {
  finding: Finding;
  reasons?: Reason[]; // For the health of its device.
  showsDevice?: boolean;
  linksOn?: boolean;
}

export function FindingCard({ finding, reasons = [], showsDevice, linksOn = true }: Props): VNode {
  const kind = words(finding.kind);
  const tone = toneOf(finding, reasons);
  return (
    <article class="panel finding" aria-label={kind}>
      <div class="stack tight">
        <p class="meta">
          {tone ? <Status health={tone}>{kind}</Status> : <strong>{kind}</strong>}
          <span class="chip">{words(finding.resolution ?? finding.state)}</span>
          {showsDevice && (
            <DeviceLink
              id={finding.device_id}
              host={finding.host}
              params={{ series: finding.series_id }}
            />
          )}
          {finding.incident_id && (
            <a href={href("incidents", finding.incident_id)}>Part of an incident</a>
          )}
          <span>
            Began <Ago time={finding.first_seen_at} />
          </span>
        </p>
        <p>
          <strong>{prose(finding.summary)}</strong>
        </p>
        <p class="muted">{prose(finding.cause.text)}</p>
      </div>
      <div class="row">
        {linksOn && (
          <a class="button" href={href("findings", finding.id)}>
            Evidence
          </a>
        )}
        {isLive(finding) && <Decisions finding={finding} url={api(["findings", finding.id])} />}
      </div>
    </article>
  );
}
