import type { VNode } from "preact";
import { api, send } from "@/api";
import { DialogButton, type FieldValues, FormDialog, TextField } from "@/components";

export interface Selection {
  host: string | null;
  label: string[];
}

// A button that starts a maintenance window. `covers` says in words which devices it is for.
export function StartMaintenance(props: { selection: Selection; covers: string }): VNode {
  const start = async (values: FieldValues): Promise<undefined> => {
    const body = { ...props.selection, until: values("until"), comment: values("comment") };
    await send("POST", api(["maintenance"]), body);
  };
  return (
    <DialogButton name="Start maintenance">
      <FormDialog title="Start maintenance" confirm="Start" onSubmit={start}>
        <p>
          Nobody is notified about {props.covers} until the window ends. Problems that are still
          open are sent then.
        </p>
        <TextField label="How long (like 4h), or until when (UTC)" name="until" initial="4h" />
        <TextField label="Reason (optional)" name="comment" />
      </FormDialog>
    </DialogButton>
  );
}
