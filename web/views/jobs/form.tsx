import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, type DeviceRecord, useAction } from "@/api";
import { Notice, Panel } from "@/components";
import { hrefWith, param, replace } from "@/lib";
import { CurlCommand } from "./command";
import { type Errors, errorsInForm } from "./errors";
import { JobField } from "./field";
import { chosenName, draftOf, type Field } from "./request";
import { submit } from "./submit";

export function JobForm({ device, alias }: { device: DeviceRecord; alias: string }): VNode {
  const { job, fields, error } = draftOf(device, alias);
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const onSubmit = action.handler(() => (error ? Promise.reject(error) : submit(job)));

  // Once a job is refused, the form is checked after every change, so that a mended error goes.
  const refusal = action.error?.status === 422 ? action.error : undefined;
  const [checked, setChecked] = useState<{ after?: ApiError; errors?: Errors }>({});
  const errors = refusal && checked.errors;
  const otherError = refusal ? errors?.get("") : action.error?.message;
  const url = hrefWith({});
  useEffect(() => {
    let isCurrent = true;
    if (refusal) {
      void errorsInForm(device, alias).then(
        (found) => isCurrent && setChecked({ after: refusal, errors: found }),
      );
    }
    return () => (isCurrent = false);
  }, [refusal, url, device, alias]);
  useEffect(() => {
    const bad = form.current?.querySelectorAll<HTMLElement>("[aria-invalid=true]");
    bad?.forEach((each) => each.closest("details")?.setAttribute("open", ""));
    (bad?.[0]?.querySelector("input") ?? bad?.[0])?.focus();
  }, [checked.after]);

  const show = (field: Field): VNode => (
    <JobField key={field.name} field={field} error={errors?.get(field.name)} />
  );
  const options = (label: string, names: string[]): VNode => (
    <optgroup label={label}>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </optgroup>
  );
  const advanced = fields.filter((field) => field.isAdvanced);
  return (
    <Panel title="Or configure a job">
      <form class="stack" onSubmit={onSubmit} ref={form}>
        <div class="fields">
          <label class="field">
            Benchmark
            <select
              value={chosenName(device)}
              onChange={(event) => replace(hrefWith({ what: event.currentTarget.value }))}
            >
              {options("Benchmarks", device.benchmarks)}
              {options("Suites", Object.keys(device.suites))}
              {device.commands.length > 0 && options("Configured commands", device.commands)}
            </select>
          </label>
          {fields.filter((field) => !field.isAdvanced).map(show)}
        </div>
        <details>
          <summary>
            More settings
            {advanced.some(({ name }) => param(name)) && <span class="chip">some are set</span>}
          </summary>
          <div class="fields">{advanced.map(show)}</div>
        </details>
        {otherError && (
          <Notice tone="failing" role="alert">
            {otherError}
          </Notice>
        )}
        <p>
          <button class="primary" aria-busy={action.isBusy}>
            Run job
          </button>
        </p>
        {error ? (
          <Notice tone="warning">There is no command yet. {error.message}</Notice>
        ) : (
          <CurlCommand job={job} />
        )}
      </form>
    </Panel>
  );
}
