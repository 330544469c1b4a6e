import type { VNode } from "preact";
import { api } from "../../api/client";
import type { Incident } from "../../api/types";
import { count, fixed, words } from "../../lib/format";
import { prose } from "../../lib/prose";
import { href } from "../../lib/router";
import { Ago } from "../../parts/links";
import { Status } from "../../parts/status";
import { Decisions, isLive } from "../findings/card";

export function IncidentCard({
  incident,
  linksOn = true,
}: {
  incident: Incident;
  linksOn?: boolean;
}): VNode {
  const { id, open_count: open } = incident;
  return (
    <article class="panel finding" aria-label={`Incident: ${incident.summary}`}>
      <div class="stack tight">
        <p class="meta">
          <Status health={isLive(incident) ? "warning" : "healthy"}>Incident</Status>
          <span class="chip">{words(incident.state)}</span>
          <span>
            Opened <Ago time={incident.opened_at} />
          </span>
          {isLive(incident) && <span>{fixed(open)} still affected</span>}
        </p>
        <p>
          <strong>{prose(incident.summary)}</strong>
        </p>
      </div>
      <div class="row">
        {linksOn && (
          <a class="button" href={href("incidents", id)}>
            Devices
          </a>
        )}
        {incident.what === "driver" && (
          <a class="button" href={href("compare", null, { of: "groups" })}>
            Compare drivers
          </a>
        )}
        {isLive(incident) && (
          <Decisions
            finding={incident}
            url={api(["incidents", id])}
            scope={`This is for each of ${count(open, "device")}. `}
          />
        )}
      </div>
    </article>
  );
}
