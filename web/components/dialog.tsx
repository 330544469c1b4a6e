import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Scope, useAction, useMay, writeCount } from "@/api";
import { humanize, route, Store, useStore } from "@/lib";
import { ErrorNotice, Notice } from "./notices";

// A dialog is rendered outside the view, from the props that it had when it was opened. So polling
// can change or remove its button, but not what it says and sends.
const openDialog = new Store<VNode | null>(null);
let openings = 0;

export function DialogHost(): VNode | null {
  useLayoutEffect(() => () => void (openDialog.value = null), []);
  return useStore(openDialog);
}

// A button that opens its child, a FormDialog. It is left out if the token lacks the scope.
export function DialogButton(props: {
  name: string;
  scope?: Scope;
  children: VNode;
}): VNode | null {
  const open = (): void => {
    openings += 1;
    openDialog.value = <div key={openings}>{props.children}</div>;
  };
  return useMay(props.scope ?? "admin") ? (
    <button type="button" aria-haspopup="dialog" onClick={open}>
      {props.name}
    </button>
  ) : null;
}

export function TextField(props: { label: string; name: string; initial?: string }): VNode {
  return (
    <label class="field">
      {props.label}
      <input name={props.name} defaultValue={props.initial} autocomplete="off" />
    </label>
  );
}

// Returns the text of a dialog's field, or null if it is empty.
export type FieldValues = (name: string) => string | null;

export function FormDialog(props: {
  title: string;
  confirm?: string | null; // The button's text, if that is not the title. Null leaves it out.
  // If it returns a report, that replaces the form. Otherwise the dialog closes.
  onSubmit: (values: FieldValues) => Promise<VNode | undefined>;
  children: ComponentChildren;
}): VNode {
  const { title, confirm = title } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const [report, setReport] = useState<VNode>();
  const { error, isBusy, handler } = useAction();
  const id = useId();
  const isOutdated = error?.status === 409 && error.field?.startsWith("expected_");
  const close = (): void => dialog.current?.close();

  useLayoutEffect(() => route.subscribe(close), []);
  // A dialog that was closed during its request opens again to show how that went.
  useLayoutEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
    if (isOutdated) writeCount.value += 1;
  }, [error, isOutdated, report]);
  // The controls change when what the dialog is about has loaded, and when it reports.
  useLayoutEffect(() => {
    dialog.current?.querySelector<HTMLElement>("input, select, [type=button]")?.focus();
  }, [confirm, report]);

  const submit = handler(async () => {
    const data = new FormData(dialog.current?.querySelector("form") ?? undefined);
    const result = await props.onSubmit((name) => (data.get(name) as string).trim() || null);
    if (result) setReport(result);
    else close();
  });
  // The browser returns the focus to the dialog's button, unless that has gone.
  const onClose = (): void => {
    if (dialog.current?.open !== false) return; // The event came after another opening.
    if (document.activeElement?.matches("body, dialog *"))
      document.querySelector("main")?.focus({ preventScroll: true });
    if (!isBusy) openDialog.value = null;
  };
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2 id={id}>{title}</h2>
        {report ?? props.children}
        {isOutdated ? (
          <Notice tone="warning" role="alert">
            <strong>This has changed since you opened the dialog.</strong> {humanize(error.message)}
          </Notice>
        ) : (
          <ErrorNotice error={error} />
        )}
        <div class="row">
          {confirm && !report && (
            <button key="confirm" class="primary" aria-busy={isBusy}>
              {confirm}
            </button>
          )}
          <button key="close" type="button" onClick={close}>
            {report || isBusy ? "Close" : "Cancel"}
          </button>
        </div>
      </form>
    </dialog>
  );
}
