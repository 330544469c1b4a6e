import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { Icon } from "@/components";
import { hrefWith, param, replace } from "@/lib";
import type { Field } from "./request";

export function JobField({ field, error }: { field: Field; error: string | undefined }): VNode {
  const { name, label, hint, placeholder, choices, isList } = field;
  const value = param(name) ?? "";
  const id = useId();

  const set = (text: string): void => replace(hrefWith({ [name]: text }));
  const common = { id, "aria-invalid": error !== undefined, "aria-describedby": `${id}-about` };
  const ticked = value.split(",");
  const toggle = (toggled: string): void =>
    set(
      (choices ?? [])
        .filter((choice) => ticked.includes(choice) !== (choice === toggled))
        .join(","),
    );
  return (
    <div class={choices && isList ? "field full" : "field"}>
      <label for={id} id={`${id}-label`}>
        {label}
      </label>
      {!choices && (
        <input
          {...common}
          value={value}
          placeholder={placeholder}
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => set(event.currentTarget.value)}
        />
      )}
      {choices && !isList && (
        <select {...common} value={value} onChange={(event) => set(event.currentTarget.value)}>
          <option value="">Default</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      )}
      {choices && isList && (
        <div {...common} class="row" role="group" aria-labelledby={`${id}-label`}>
          {choices.map((choice) => (
            <label key={choice}>
              <input
                type="checkbox"
                checked={ticked.includes(choice)}
                onChange={() => toggle(choice)}
              />{" "}
              {choice}
            </label>
          ))}
        </div>
      )}
      <small id={`${id}-about`} class={error && "error"} role={error ? "alert" : undefined}>
        {error && <Icon health="failing" />} {error} {hint}
      </small>
    </div>
  );
}
