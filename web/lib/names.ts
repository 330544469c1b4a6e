import type { Run } from "@/api";
import { labelOf } from "./format";

// Shortens a GPU's UUID to its first group, which is enough to tell one host's cards apart.
export function shortId(id: string): string {
  return /^((?:GPU|MIG)-[0-9a-f]{8})-[0-9a-f-]{27}$/.exec(id)?.[1] ?? id;
}

// Returns what tells a device from the others on its host.
export function shortName({ id, host }: { id: string; host: string }): string {
  return ["cpu", "node"].find((kind) => id === `${kind}-${host}`) ?? shortId(id);
}

export function deviceName(device: { id: string; host: string }): string {
  return `${device.host} · ${shortName(device)}`;
}

export function runName(run: Run): string {
  const benchmarks = new Set(run.measurements.map((each) => each.benchmark));
  return run.suite ? labelOf(run.suite) : [...benchmarks].join(", ") || "Run";
}

// Returns the tools that measured a run, other than vecbench.
export function otherTools(run: Run): string[] {
  const tools = new Set(run.measurements.flatMap((each) => each.tool ?? []));
  return [...tools].filter((tool) => tool !== "vecbench");
}

const collator = new Intl.Collator("en", { numeric: true });

// Compares strings so that node2 comes before node10. Different strings never tie.
export function naturalOrder(a: string, b: string): number {
  return collator.compare(a, b) || Number(a > b) - Number(a < b);
}
