import { useEffect } from "preact/hooks";
import { scrollAfterNavigation } from "./scroll";
import { Store } from "./store";

// The URL after "#" holds the view and all its filters, so that any view can be shared as a link.
export interface Route {
  view: string;
  id: string | undefined;
  params: URLSearchParams;
}

// A parameter that is null, undefined or empty is left out of the URL.
export type Params = Record<string, string | number | string[] | null | undefined>;

export function queryOf(changes: Params, from?: URLSearchParams): string {
  const params = new URLSearchParams(from);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    if (value === null || value === undefined || value === "") continue;
    for (const item of [value].flat()) params.append(name, String(item));
  }
  const text = params.toString();
  return text && `?${text}`;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseHash(): Route {
  const [, view = "", id, query] = /^#?\/?([^/?]*)\/?([^?]+)?\??(.*)/s.exec(location.hash) ?? [];
  return { view, id: id && decode(id), params: new URLSearchParams(query) };
}

export const route = new Store(parseHash());
addEventListener("hashchange", () => {
  const next = parseHash();
  scrollAfterNavigation(next.view !== route.value.view || next.id !== route.value.id);
  route.value = next;
});

export function param(name: string): string | null {
  return route.value.params.get(name);
}

export function href(view: string, id?: string | null, params: Params = {}): string {
  // A host's name may hold any character. The colons of an id are left readable.
  const path = id ? `/${encodeURIComponent(id).replaceAll("%3A", ":")}` : "";
  return `#/${view}${path}${queryOf(params)}`;
}

// Returns the current view's URL with some parameters changed.
export function hrefWith(changes: Params): string {
  const { view, id, params } = route.value;
  return href(view, id) + queryOf(changes, params);
}

export function go(url: string): void {
  location.hash = url;
}

// Navigates without adding to the browser history, for typing and for redirects.
export function replace(url: string): void {
  history.replaceState(history.state, "", url);
  route.value = parseHash();
}

export function Redirect({ to }: { to: string }): null {
  useEffect(() => replace(to), [to]);
  return null;
}
