import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api } from "@/api";
import {
  dimensionName,
  filterEntries,
  filterParams,
  go,
  hrefWith,
  isDimension,
  labelOf,
  param,
  type Params,
  rangeName,
  replace,
  shortId,
} from "@/lib";
import { ACTION_NAMES } from "./advice";
import { DeviceSearch, Select } from "./controls";
import { HEALTHS } from "./status";

const TYPING_PAUSE_MS = 200;
// Only links set these, as they do the dimensions.
const LINKED = ["device", "incident", "benchmark"];

// Returns the current view's URL with another filter, from the start of its list.
export function hrefFiltered(changes: Params): string {
  return hrefWith({ ...changes, cursor: null, newer: null, rows: null });
}

// Returns the text once typing has paused, since a search of a large fleet is costly.
export function useTyped(text: string): string {
  const [typed, setTyped] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setTyped(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return typed;
}

// Returns the API's URL for a list, with the filter and the given parameters.
export function useFilteredUrl(list: string, params: Params): string {
  return api([list], { ...filterParams(), q: useTyped(param("q") ?? ""), ...params });
}

// A menu for the URL parameter `name`. `unset` is the text for leaving the parameter out.
export function FilterMenu(props: {
  name: string;
  values: string[];
  unset?: string;
  textOf?: (value: string) => string;
}): VNode {
  const { name, values, unset = "Any", textOf = labelOf } = props;
  const chosen = param(name) ?? "";
  return (
    <Select
      label={labelOf(name)}
      value={chosen}
      options={[...new Set(["", ...values, chosen])].map((each) => [each, textOf(each) || unset])}
      onChange={(value) => go(hrefFiltered({ [name]: value }))}
    />
  );
}

// The filter of Fleet, Findings and Runs. Its children are the list's own fields.
export function Filter({ children }: { children?: ComponentChildren }): VNode {
  const chips = [
    ...filterEntries().filter(([name]) => isDimension(name)),
    ...LINKED.filter(param).map((name): [string, string[]] => [name, [shortId(param(name) ?? "")]]),
  ];
  const actionNames: Record<string, string> = ACTION_NAMES;
  return (
    <div class="row filter" role="search">
      <DeviceSearch value={param("q") ?? ""} onInput={(q) => replace(hrefFiltered({ q }))} />
      <FilterMenu name="health" values={HEALTHS} />
      <FilterMenu
        name="action"
        values={Object.keys(ACTION_NAMES)}
        textOf={(action) => actionNames[action] ?? action}
      />
      <label class="row">
        <input
          type="checkbox"
          checked={param("retired") === "true"}
          onChange={(event) =>
            go(hrefFiltered({ retired: event.currentTarget.checked ? "true" : null }))
          }
        />
        Retired
      </label>
      {children}
      {chips.map(([name, values]) => (
        <a key={name} class="chip" href={hrefFiltered({ [name]: null })} title="Remove this filter">
          {dimensionName(name)}: {rangeName(values)} <span aria-hidden="true">×</span>
        </a>
      ))}
    </div>
  );
}
