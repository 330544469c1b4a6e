import type { VNode } from "preact";
import { api, type DeviceRecord, type MaintenanceWindow, type Page, send, usePolling } from "@/api";
import {
  DialogButton,
  FormDialog,
  HostLink,
  Notice,
  Paged,
  PageHead,
  Table,
  Tabs,
} from "@/components";
import { dateTime, fixed, href, param } from "@/lib";

const LONGEST_SELECTION = 80;

function Row({ item }: { item: MaintenanceWindow }): VNode {
  const end = async (): Promise<undefined> => {
    await send("DELETE", api(["maintenance", item.id]));
  };
  const covers = [item.host, ...item.label].filter(Boolean).join(", ");
  const shown =
    covers.length > LONGEST_SELECTION ? `${covers.slice(0, LONGEST_SELECTION)}…` : covers;
  const isOneHost = item.label.length === 0 && !/[,[]/.test(covers);
  return (
    <tr>
      <th scope="row" title={covers}>
        {isOneHost ? <HostLink host={covers} /> : shown}
      </th>
      <td class="number">{fixed(item.device_count)}</td>
      <td>
        {dateTime(item.started_at)} {item.by && <small>by {item.by}</small>}
      </td>
      <td>
        {dateTime(item.ended_at ?? item.until)} {item.ended_by && <small>by {item.ended_by}</small>}
      </td>
      <td>{item.comment}</td>
      <td>
        {!item.ended_at && (
          <DialogButton name="End now">
            <FormDialog title="End now" onSubmit={end}>
              <p>This ends the window for {shown}. Problems that are still open are sent.</p>
            </FormDialog>
          </DialogButton>
        )}
      </td>
    </tr>
  );
}

export function MaintenanceView(): VNode {
  const ended = param("ended") === "true" ? "true" : "false";
  const query = usePolling<Page<MaintenanceWindow>>(
    api(["maintenance"], { ended, cursor: param("cursor") }),
  );
  return (
    <>
      <PageHead
        title="Maintenance"
        aside={
          <Tabs
            label="Windows"
            name="ended"
            value={ended}
            options={[
              ["false", "Running"],
              ["true", "Ended"],
            ]}
            reset={{ cursor: null }}
          />
        }
      >
        A window holds back notifications. Start one from a device, a host or the fleet.
      </PageHead>
      <Paged query={query} empty="There are no such windows.">
        {(items) => (
          <div class="panel">
            <Table name="Windows" head={["Covers", ">Devices", "From", "Until", "Reason", "End"]}>
              {items.map((each) => (
                <Row key={each.id} item={each} />
              ))}
            </Table>
          </div>
        )}
      </Paged>
    </>
  );
}

export function InMaintenance({ device: { maintenance } }: { device: DeviceRecord }): VNode | null {
  if (!maintenance) return null;
  return (
    <Notice tone="unknown">
      <a href={href("maintenance")}>In maintenance</a> until {dateTime(maintenance.until)}, so
      nobody is notified about it. {maintenance.comment}
    </Notice>
  );
}
