import type { ComponentChildren, VNode } from "preact";
import type { Page, Query } from "@/api";
import { fixed, hrefWith, param, type Params, route } from "@/lib";
import { LinkButton } from "./links";
import { Await } from "./notices";

type Options = [value: string | number, text: string][];

export function Select(props: {
  label: string;
  value: string | number;
  options: Options;
  onChange: (value: string) => void;
}): VNode {
  return (
    <label class="row">
      {props.label}
      <select value={props.value} onChange={(event) => props.onChange(event.currentTarget.value)}>
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function DeviceSearch(props: { value: string; onInput: (text: string) => void }): VNode {
  const hint = "Host, gpu[01-16], model, id or rack=r01";
  return (
    <input
      type="search"
      aria-label={`Search: ${hint}`}
      autocapitalize="off"
      placeholder={hint}
      value={props.value}
      onInput={(event) => props.onInput(event.currentTarget.value)}
    />
  );
}

// Links that set the URL parameter `name`, and also apply the changes in `reset`.
export function Tabs(props: {
  label: string;
  name: string;
  value: string | null;
  options: Options;
  reset: Params;
}): VNode {
  return (
    <div class="tabs" role="group" aria-label={props.label}>
      {props.options.map(([value, text]) => (
        <a
          key={value}
          href={hrefWith({ ...props.reset, [props.name]: value })}
          aria-current={value === props.value}
        >
          {text}
        </a>
      ))}
    </div>
  );
}

// Shows one page of a list. The URL parameter `cursor` selects the page, and `newer` has the
// cursors of the pages that led to it.
export function Paged<Item>(props: {
  query: Query<Page<Item>>;
  empty: string;
  isRanked?: boolean; // Whether its order is not that of time.
  children: (items: Item[]) => ComponentChildren;
}): VNode {
  const cursor = param("cursor");
  const trail = cursor ? [...route.value.params.getAll("newer"), cursor] : [];
  const [first, back, on] = props.isRanked
    ? (["First", "Previous", "Next"] as const)
    : (["Newest", "Newer", "Older"] as const);
  const link = (text: string, to: string[]): VNode => (
    <LinkButton to={hrefWith({ cursor: to.at(-1), newer: to.slice(0, -1) })} text={text} />
  );
  return (
    <Await query={props.query}>
      {({ items, next }) => (
        <>
          {items.length > 0 ? props.children(items) : <p class="empty">{props.empty}</p>}
          <p class="row">
            {trail.length > 1 && link(first, [])}
            {cursor && link(back, trail.slice(0, -1))}
            {next && link(on, [...trail, next])}
          </p>
        </>
      )}
    </Await>
  );
}

// Raises the URL parameter `rows`, which sets how much of a long list is shown.
export function ShowMore({ shown, of }: { shown: number; of: number }): VNode | null {
  if (shown >= of) return null;
  return (
    <p class="meta">
      <LinkButton to={hrefWith({ rows: shown + Math.max(shown, 50) })} text="Show more" />
      {fixed(shown)} of {fixed(of)}
    </p>
  );
}
