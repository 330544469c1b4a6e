import type { FleetDevice, Reason } from "@/api";

// Returns the reason that stands for the device's first problem.
export function mainReason({ health_reasons: reasons }: FleetDevice): Reason | undefined {
  const id = reasons[0]?.primary_id;
  return (id && reasons.find((reason) => reason.finding_id === id)) || reasons[0];
}

// Returns the device's action, with the sentence of the reason that it comes from.
export function adviceOf({
  action,
  health_reasons: reasons,
}: FleetDevice): Pick<Reason, "action" | "advice"> {
  return { action, advice: reasons.find((reason) => reason.action === action)?.advice ?? null };
}
