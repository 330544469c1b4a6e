import type { VNode } from "preact";
import { type DeviceRecord, useAction, useMay } from "@/api";
import { ErrorNotice } from "@/components";
import { submit } from "../jobs/submit";

// Offers the commands that are configured on the device's node.
export function CommandButtons({ device }: { device: DeviceRecord }): VNode | null {
  const action = useAction();
  if (!useMay("submit") || device.retired) return null;
  return (
    <>
      {device.commands.map((benchmark) => (
        <button
          key={benchmark}
          type="button"
          aria-busy={action.isBusy}
          onClick={action.handler(() => submit({ device: device.id, benchmark, yield: true }))}
        >
          Run {benchmark}
        </button>
      ))}
      <ErrorNotice error={action.error} />
    </>
  );
}
