import type { VNode } from "preact";
import { api, type DeviceRecord, type Page, usePolling } from "@/api";
import { DeviceLink, Notice } from "@/components";
import { count } from "@/lib";

const MOST_NAMED = 20;

// Retired devices are not in the overview, so they are loaded only when one is still in service.
export function RetiredInService({ total }: { total: number }): VNode {
  const query = usePolling<Page<DeviceRecord>>(api(["devices"], { retired: "true", limit: 1000 }));
  const named = (query.data?.items ?? [])
    .filter((each) => each.still_in_service)
    .slice(0, MOST_NAMED);
  return (
    <Notice tone="warning">
      <strong>
        {count(total, "retired device")} {total === 1 ? "is" : "are"} still in service.
      </strong>{" "}
      A node goes on reporting {total === 1 ? "it" : "each"}, so work may still run there.
      <p class="meta">
        {named.map(({ id, host }) => (
          <DeviceLink key={id} id={id} host={host} />
        ))}
        {query.data && named.length < total && (
          <span>{count(total - named.length, "device")} not listed</span>
        )}
      </p>
    </Notice>
  );
}
