import type { VNode } from "preact";
import { api, send } from "@/api";
import { CommentField, ConfirmButton, DialogButton, type FieldValues } from "@/components";
import { RetestButton } from "../device/retest";
import { sendJob } from "../jobs/submit";
import { StartMaintenance } from "../maintenance/start";
import { hostsIn, hostsText, type Selection, SelectionDialog } from "./dialog";
import { type Selected, sendForEach } from "./each_device";

const SUITES = ["health", "compute", "scan", "soak"];

function onlyDevice(selection: Selection): Selected | undefined {
  return Array.isArray(selection) && selection.length === 1 ? selection[0] : undefined;
}

// A `node` device stands for its host's cards, and runs no suite itself.
export function canRetest({ kind, retired }: Selected): boolean {
  return kind !== "node" && !retired;
}

function queueJobs(devices: Selected[], values: FieldValues): Promise<VNode> {
  const job = { suite: values("suite"), yield: true };
  return sendForEach(devices.filter(canRetest), "A job was queued for", (device) =>
    sendJob({ ...job, device }),
  );
}

export function RetestSelection({ selection }: { selection: Selection }): VNode {
  const only = onlyDevice(selection);
  if (only) return <RetestButton id={only.id} />;
  return (
    <DialogButton name="Re-test" scope="submit">
      <SelectionDialog title="Re-test" selection={selection} onSubmit={queueJobs}>
        {() => (
          <label class="field">
            The suite to run on each card, once it is free
            <select name="suite">
              {SUITES.map((suite) => (
                <option key={suite}>{suite}</option>
              ))}
            </select>
          </label>
        )}
      </SelectionDialog>
    </DialogButton>
  );
}

// Retires the devices or, if they are retired, puts them back.
export function RetireSelection(props: { selection: Selection; isRetired: boolean }): VNode {
  const { selection, isRetired } = props;
  const name = isRetired ? "Put back in service" : "Retire";
  const effect = isRetired
    ? "A device that is put back rejoins the fleet, and findings that still apply reopen."
    : "A retired device leaves the fleet, and its findings close. Its history stays. A new run brings it back.";
  const patch = { retired: !isRetired, expected_retired: isRetired };
  const only = onlyDevice(selection);
  if (only) return <ConfirmButton {...{ name, effect, patch }} url={api(["devices", only.id])} />;
  const change = (devices: Selected[], values: FieldValues): Promise<VNode> => {
    const body = { ...patch, comment: values("comment") };
    return sendForEach(devices, isRetired ? "Put back" : "Retired", (id) =>
      send("PATCH", api(["devices", id]), body),
    );
  };
  return (
    <DialogButton name={name}>
      <SelectionDialog title={name} selection={selection} onSubmit={change}>
        {(devices) => (
          <>
            <p>{effect}</p>
            <CommentField />
            {hostsIn(devices).length > 1 && (
              <label>
                <input type="checkbox" required /> Yes, on several hosts
              </label>
            )}
          </>
        )}
      </SelectionDialog>
    </DialogButton>
  );
}

// Buttons that re-test and retire some devices, and start maintenance for their hosts.
export function DeviceActions({ devices }: { devices: Selected[] }): VNode | null {
  const inService = devices.filter((device) => !device.retired);
  const cards = devices.filter(canRetest);
  if (devices.length === 0) return null;
  if (inService.length === 0) return <RetireSelection selection={devices} isRetired />;
  return (
    <>
      {cards.length > 0 && <RetestSelection selection={cards} />}
      <StartMaintenance
        selection={{ host: hostsIn(inService).join(), label: [] }}
        covers={`any device on ${hostsText(inService)}`}
      />
      <RetireSelection selection={inService} isRetired={false} />
    </>
  );
}
