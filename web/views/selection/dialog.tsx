import type { ComponentChildren, VNode } from "preact";
import { api, type DeviceRecord, type Page, request, useLoadOnce } from "@/api";
import { Await, type FieldValues, FormDialog } from "@/components";
import { count, fixed, type Params } from "@/lib";
import type { Selected } from "./each_device";

// Either the devices themselves, or the parameters of GET /devices that list them.
export type Selection = Selected[] | Params;

// Each device takes a request of its own. It is also the most that the API lists in one page.
const MOST_DEVICES = 1000;

export function hostsIn(devices: Selected[]): string[] {
  return [...new Set(devices.map((device) => device.host))];
}

export function hostsText(devices: Selected[]): string {
  const hosts = hostsIn(devices);
  return hosts.length > 3 ? count(hosts.length, "host") : hosts.join(", ");
}

// Returns null if there are too many. Like the fleet's page, it leaves out unmeasured CPUs.
async function devicesIn(selection: Selection): Promise<Selected[] | null> {
  if (Array.isArray(selection)) return selection.length > MOST_DEVICES ? null : selection;
  const answer = await request(api(["devices"], { ...selection, limit: MOST_DEVICES }));
  const { items, next } = JSON.parse(answer) as Page<DeviceRecord>;
  return next ? null : items.filter((each) => each.kind !== "cpu" || each.last_run_at);
}

// Says which devices an action is for, and applies it to exactly those.
export function SelectionDialog(props: {
  title: string;
  selection: Selection;
  onSubmit: (devices: Selected[], values: FieldValues) => Promise<VNode>;
  children: (devices: Selected[]) => ComponentChildren;
}): VNode {
  const query = useLoadOnce(() => devicesIn(props.selection));
  return (
    <FormDialog
      title={props.title}
      confirm={query.data?.length ? props.title : null}
      onSubmit={(values) => props.onSubmit(query.data ?? [], values)}
    >
      <Await query={query}>
        {(devices) =>
          devices?.length ? (
            <>
              <p>
                This applies to <strong>{count(devices.length, "device")}</strong> on{" "}
                {hostsText(devices)}.
              </p>
              {props.children(devices)}
            </>
          ) : (
            <p>
              This takes 1 to {fixed(MOST_DEVICES)} devices, but {devices ? "none" : "more"} are
              selected. Choose them with the fleet's filter.
            </p>
          )
        }
      </Await>
    </FormDialog>
  );
}
