// scripts/lint generates this module from schema/openapi.json. The bundler does not need it.
import type { components } from "./openapi";

// Makes every field required: the service sends them all, with null for what it does not know.
type Complete<T> = T extends (infer Item)[]
  ? Complete<Item>[]
  : T extends object
    ? { [Key in keyof T]-?: Complete<T[Key]> }
    : T;

type Schema<Name extends keyof components["schemas"]> = Complete<components["schemas"][Name]>;

export type Comparison = Schema<"Comparison">;
export type Component = Schema<"Components">[number];
export type Crossover = Schema<"Crossover">;
export type Deletion = Schema<"Deletion">;
export type DeviceRecord = Schema<"DeviceRecord">;
export type Difference = Schema<"Difference">;
export type Distribution = Schema<"Distribution">;
export type Finding = Schema<"Finding">;
export type FindingKind = Schema<"FindingKind">;
export type FindingList = Schema<"FindingPage">;
export type FindingState = Schema<"FindingState">;
export type Fleet = Schema<"Fleet">;
export type FleetModel = Schema<"FleetModel">;
export type GateBenchmark = Schema<"GateBenchmark">;
export type GateReport = Schema<"GateReport">;
export type Health = Schema<"HealthStatus">;
export type HierarchyLevel = Schema<"HierarchyLevel">;
export type Incident = Schema<"Incident">;
export type Job = Schema<"Job">;
export type Labels = Schema<"Labels">;
export type ListedIncident = Schema<"ListedIncident">;
export type MaintenanceWindow = Schema<"MaintenanceWindow">;
export type Measurement = Schema<"Measurement">;
export type Mismatch = Schema<"Mismatch">;
export type NextAction = NonNullable<Schema<"NextAction">>;
export type Offender = Schema<"Offender">;
export type Overview = Schema<"Overview">;
export type Reason = Schema<"Reason">;
export type Region = Schema<"Region">;
export type FleetDevice = Schema<"RosterEntry">;
export type Rule = Schema<"Rule">;
export type Run = Schema<"Run">;
export type RunVerdict = Schema<"RunVerdict">;
export type Series = Schema<"Series">;
export type SeriesKey = Schema<"SeriesKey">;
export type ServiceHealth = Schema<"Health">;
export type Session = Schema<"Session">;
export type SoakSummary = Schema<"SoakSummary">;
export type Telemetry = Schema<"Telemetry">;
export type Verdict = Schema<"Verdict">;

export type Scope = Session["scopes"][number];
export type Point = Series["points"][number];

export interface Page<Item> {
  items: Item[];
  next: string | null;
}
