import type { VNode } from "preact";
import { api, type Deletion, LONG_TIMEOUT_MS, request, useLoadOnce } from "@/api";
import { Await, DialogButton, FormDialog } from "@/components";
import { count, go, href } from "@/lib";

async function remove(id: string, dryRun: boolean): Promise<Deletion> {
  const url = api(["devices", id], { dry_run: String(dryRun) });
  const answer = await request(url, { method: "DELETE", timeoutMs: LONG_TIMEOUT_MS });
  return JSON.parse(answer) as Deletion;
}

function DeleteDialog({ id }: { id: string }): VNode {
  const preview = useLoadOnce(() => remove(id, true));
  const onSubmit = async (): Promise<undefined> => {
    await remove(id, false);
    go(href(""));
  };
  return (
    <FormDialog
      title="Delete this device"
      confirm={preview.data ? "Delete for good" : null}
      onSubmit={onSubmit}
    >
      <Await query={preview}>
        {({ runs, findings }) => (
          <p>
            This deletes {id} with its {count(runs, "run")} and {count(findings, "finding")}, and
            cannot be undone. To keep its history, retire it instead.
          </p>
        )}
      </Await>
    </FormDialog>
  );
}

// A button that says what deleting a device would remove, and asks before it does so.
export function DeleteButton({ id }: { id: string }): VNode {
  return (
    <DialogButton name="Delete">
      <DeleteDialog id={id} />
    </DialogButton>
  );
}
