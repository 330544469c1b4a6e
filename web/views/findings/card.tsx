import type { ComponentChildren, VNode } from "preact";
import { api, type Finding, type Reason } from "@/api";
import { Advice, Affects, DeviceLink, LinkButton, Status, TimeAgo } from "@/components";
import { href, humanize, labelOf } from "@/lib";
import { StateButtons, toneOf } from "./state";

export interface CardOptions {
  reasons?: Reason[]; // The health reasons of its device.
  showsDevice?: boolean;
  inMaintenance?: string[]; // Ids of devices.
}

function Kind({ finding, reasons = [] }: CardOptions & { finding: Finding }): VNode {
  const kind = labelOf(finding.kind);
  const tone = finding.health ?? toneOf(finding, reasons);
  return tone ? <Status health={tone}>{kind}</Status> : <strong>{kind}</strong>;
}

function State({ finding }: { finding: Finding }): VNode {
  return <span class="chip">{labelOf(finding.resolution ?? finding.state)}</span>;
}

// One line about a finding, which links to its page. The children follow its summary.
export function FindingRow(
  props: CardOptions & { finding: Finding; children?: ComponentChildren },
): VNode {
  const { finding, reasons, children } = props;
  return (
    <li>
      <a class="finding-row" href={href("findings", finding.id)}>
        <Kind finding={finding} reasons={reasons} />
        <span class="text">
          {humanize(finding.summary)} {children}
        </span>
        <span class="number">
          {finding.state !== "open" && <State finding={finding} />}{" "}
          <small>
            <TimeAgo time={finding.first_seen_at} />
          </small>
        </span>
      </a>
    </li>
  );
}

interface Props extends CardOptions {
  finding: Finding;
  hasLink?: boolean;
  children?: ComponentChildren; // These go below, across the whole card.
}

export function FindingCard({
  finding,
  reasons,
  showsDevice,
  inMaintenance,
  hasLink = true,
  children,
}: Props): VNode {
  return (
    <article class="panel finding" aria-label={labelOf(finding.kind)}>
      <div class="stack tight">
        <p class="meta">
          <Kind finding={finding} reasons={reasons} />
          {finding.health && <strong>{labelOf(finding.health)}</strong>}
          <State finding={finding} />
          {inMaintenance?.includes(finding.device_id) && <span class="chip">In maintenance</span>}
          {!finding.affects_health && <span class="chip">Does not count toward health</span>}
          {showsDevice && (
            <DeviceLink
              id={finding.device_id}
              host={finding.host}
              params={{ series: finding.series_id }}
            />
          )}
          <Affects parts={finding.affects} />
          {finding.incident_id && (
            <a href={href("incidents", finding.incident_id)}>Part of an incident</a>
          )}
          <span>
            Began <TimeAgo time={finding.first_seen_at} />
          </span>
        </p>
        <p>
          <strong>{humanize(finding.summary)}</strong>
        </p>
        <p class="muted">{humanize(finding.cause.text)}</p>
        <Advice of={finding} />
      </div>
      <div class="row">
        {hasLink && <LinkButton to={href("findings", finding.id)} text="Evidence" />}
        <StateButtons finding={finding} url={api(["findings", finding.id])} />
      </div>
      {children}
    </article>
  );
}
