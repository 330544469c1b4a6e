import type { VNode } from "preact";
import { count, filterParams, param } from "@/lib";
import { StartMaintenance } from "../maintenance/start";
import { RetestSelection, RetireSelection } from "../selection/actions";

// A window takes only hosts and labels, so any other filter covers the whole nodes that are shown.
function FleetMaintenance({ hosts }: { hosts: string[] }): VNode {
  const { host: [host = null] = [], label, ...others } = filterParams();
  if (label && Object.keys(others).length === 0) {
    const covers = `the devices with ${label.join(" and ")}${host ? ` on ${host}` : ""}`;
    return <StartMaintenance selection={{ host, label }} covers={covers} />;
  }
  return (
    <StartMaintenance
      selection={{ host: hosts.join(), label: [] }}
      covers={`any device on the ${count(hosts.length, "host")} shown`}
    />
  );
}

// Buttons that act on the devices that the filter selects, which are on `hosts`.
export function FleetActions({ hosts }: { hosts: string[] }): VNode {
  const selection = filterParams();
  if (param("retired") === "true") return <RetireSelection selection={selection} isRetired />;
  return (
    <>
      <RetestSelection selection={selection} />
      <FleetMaintenance hosts={hosts} />
      <RetireSelection selection={selection} isRetired={false} />
    </>
  );
}
