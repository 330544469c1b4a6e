import type { VNode } from "preact";
import { type DeviceRecord, inOneBatch, toApiError } from "@/api";
import { DeviceLink, Notice, TextWithCode } from "@/components";
import { count, fixed, groupBy } from "@/lib";

export type Selected = Pick<DeviceRecord, "id" | "host"> &
  Partial<Pick<DeviceRecord, "kind" | "retired">>;

const PARALLEL_REQUESTS = 4;
const MOST_LISTED = 8;

// Sends a request for each device, and returns a report like "`outcome` 6 of 8 devices", with the
// reasons for the rest. It stops early if the connection or the token is lost.
export async function sendForEach(
  devices: Selected[],
  outcome: string,
  sendFor: (id: string) => Promise<unknown>,
): Promise<VNode> {
  const waiting = [...devices];
  const failures: [reason: string, device: Selected][] = [];
  const work = async (): Promise<void> => {
    for (let device; (device = waiting.shift());) {
      try {
        await sendFor(device.id);
      } catch (thrown) {
        const { message, status } = toApiError(thrown);
        // Without its id, devices that were refused for one reason have the same message.
        failures.push([message.replace(/^(device )?\S+ is /, "It is "), device]);
        if (status !== 0 && status !== 401) continue;
        for (const rest of waiting.splice(0)) failures.push(["It was not tried.", rest]);
      }
    }
  };
  await inOneBatch(() => Promise.all(Array.from({ length: PARALLEL_REQUESTS }, work)));

  const groups = [...groupBy(failures, ([reason]) => reason)];
  const unlisted = groups.slice(MOST_LISTED).flatMap(([, group]) => group).length;
  return (
    <>
      <Notice tone={failures.length > 0 ? "warning" : "healthy"} role="alert">
        {outcome} {fixed(devices.length - failures.length)} of {count(devices.length, "device")}.
      </Notice>
      {groups.slice(0, MOST_LISTED).map(([reason, group]) => (
        <div key={reason} class="stack tight">
          <p class="meta">
            {group.slice(0, MOST_LISTED).map(([, device]) => (
              <DeviceLink key={device.id} {...device} />
            ))}
            {group.length > MOST_LISTED && `and ${fixed(group.length - MOST_LISTED)} more`}
          </p>
          <p>
            <TextWithCode text={reason} />
          </p>
        </div>
      ))}
      {unlisted > 0 && <p>It also failed for {count(unlisted, "other device")}.</p>}
    </>
  );
}
