import type { VNode } from "preact";
import { api, send } from "@/api";
import { DialogButton, type FieldValues, FormDialog, TextField } from "./dialog";

export function CommentField(): VNode {
  return <TextField label="Comment (optional)" name="comment" />;
}

// A button that explains its effect and asks for a comment before it sends a PATCH request.
export function ConfirmButton(props: {
  name: string;
  effect: string;
  url: string;
  patch: object;
}): VNode {
  const submit = async (values: FieldValues): Promise<undefined> => {
    await send("PATCH", props.url, { ...props.patch, comment: values("comment") });
  };
  return (
    <DialogButton name={props.name}>
      <FormDialog title={props.name} onSubmit={submit}>
        <p>{props.effect}</p>
        <CommentField />
      </FormDialog>
    </DialogButton>
  );
}

export function ExcludeButton({
  runId,
  isExcluded,
}: {
  runId: string;
  isExcluded: boolean;
}): VNode {
  return (
    <ConfirmButton
      name={isExcluded ? "Count this run" : "Exclude this run"}
      effect={
        isExcluded
          ? "The run will count toward verdicts again."
          : "The run stays in the history, but counts toward no verdict. You can undo this."
      }
      url={api(["runs", runId])}
      patch={{ excluded: !isExcluded, expected_excluded: isExcluded }}
    />
  );
}
