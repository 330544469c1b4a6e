import type { VNode } from "preact";
import { count, filterParams } from "@/lib";
import { StartMaintenance } from "../maintenance/start";

// A window takes only hosts and labels, so any other filter covers the whole nodes that are shown.
export function FleetMaintenance({ hosts }: { hosts: string[] }): VNode {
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
