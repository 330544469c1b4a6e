import type { VNode } from "preact";
import type { Finding, FindingState, Health, Reason } from "@/api";
import { ConfirmButton, HEALTHS } from "@/components";

type FindingOrIncident = Pick<Finding, "kind" | "state">;

const RETESTING =
  "This clears the fault, as after a repair. The device stays unknown until a new run has passed, which is queued if its node accepts jobs.";

export function isOpen(finding: Pick<Finding, "state">): boolean {
  return finding.state === "open" || finding.state === "acknowledged";
}

// These kinds end when the device recovers. A person may accept them, but cannot resolve them.
function endsByItself({ kind }: FindingOrIncident): boolean {
  return kind === "regression" || kind === "outlier" || kind === "degraded";
}

// Returns the worst health that a finding, or one that it stands for, gives its device. For a
// finding that ends by itself that is part of the device's verdict, and unknown without `reasons`.
export function toneOf(finding: Finding, reasons: Reason[]): Health | undefined {
  if (!isOpen(finding)) return "healthy";
  if (finding.kind === "silent") return "unknown";
  const own = reasons.filter((each) => [each.finding_id, each.primary_id].includes(finding.id));
  const worst = HEALTHS.find((health) => own.some((reason) => reason.health === health));
  return worst ?? (endsByItself(finding) ? undefined : (finding.evidence.health ?? "failing"));
}

// Buttons that change a finding's or incident's state. `scope` says how far that reaches.
export function StateButtons(props: {
  finding: FindingOrIncident;
  url: string;
  scope?: string;
}): VNode | null {
  const { finding, url, scope = "" } = props;
  const button = (state: FindingState, name: string, effect: string, retest?: true): VNode => (
    <ConfirmButton
      name={name}
      effect={scope + effect}
      url={url}
      patch={{ state, retest, expected_state: finding.state }}
    />
  );
  if (finding.state === "resolved") return null;
  if (finding.state === "accepted") {
    return button(
      "open",
      "Undo acceptance",
      "The device is judged as if this had never been accepted. If the problem is still there, the finding reopens.",
    );
  }
  const isFault = finding.kind === "wrong_result" || finding.kind === "device_fault";
  const resolving =
    finding.kind === "silent"
      ? "This stops the notifications. The device does not count as healthy until it reports again."
      : "This clears the fault, as after a repair. If a newer run shows it, a new finding opens.";
  const [accept, accepting] =
    finding.kind === "degraded"
      ? [
          "Accept",
          "The device counts as sound in this state. The finding closes, with any slowdowns that it explains",
        ]
      : ["Accept level", "The slower level becomes the baseline, and the finding closes"];
  return (
    <>
      {finding.state === "open"
        ? button("acknowledged", "Acknowledge", "This marks it as seen. Health does not change.")
        : button("open", "Reopen", "This undoes the acknowledgement.")}
      {isFault && button("resolved", "Resolve", RETESTING, true)}
      {endsByItself(finding)
        ? button("accepted", accept, `${accepting}. You can undo this.`)
        : button("resolved", isFault ? "Resolve without re-test" : "Resolve", resolving)}
    </>
  );
}
