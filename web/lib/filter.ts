import { href, param, type Params, route } from "./router";

// Fleet, Findings and Runs share one filter on devices, which the URL holds and the API applies.
// Besides the control's own fields, links may narrow it by a dimension: "host", "model", "id",
// "version" or "label.NAME". One value of a dimension selects that value, and two select a range.
const FIELDS = ["q", "health", "action", "retired"];
const LABEL = "label.";

export function isDimension(name: string): boolean {
  return ["host", "model", "id", "version"].includes(name) || name.startsWith(LABEL);
}

export function dimensionName(dimension: string): string {
  return dimension.startsWith(LABEL) ? dimension.slice(LABEL.length) : dimension;
}

export function labelDimensions(names: string[] = []): string[] {
  return names.map((name) => LABEL + name);
}

export function rangeName(values: string[]): string {
  return values.map((value) => value || "(none)").join(" – ");
}

// Returns the filter's parameters in the URL, each with its values.
export function filterEntries(): [string, string[]][] {
  const { params } = route.value;
  return [...new Set(params.keys())]
    .filter((name) => FIELDS.includes(name) || isDimension(name))
    .map((name) => [name, params.getAll(name)]);
}

// Returns the filter as GET /overview, /devices, /findings and /runs take it.
export function filterParams(): Record<string, string[]> {
  const query: Record<string, string[]> = {};
  const add = (name: string, value: string): number => (query[name] ??= []).push(value);
  for (const [name, [from = "", to]] of filterEntries()) {
    const isOneValue = to === undefined && from !== "";
    if (FIELDS.includes(name) || (isOneValue && (name === "host" || name === "model"))) {
      add(name, from);
    } else if (isOneValue && name.startsWith(LABEL)) {
      add("label", `${dimensionName(name)}=${from}`);
    } else {
      add("from", `${name}=${from}`);
      add("to", `${name}=${to ?? from}`);
    }
  }
  return query;
}

// Returns the URL of another list, with the same filter.
export function hrefWithFilter(view: string): string {
  return href(view, null, Object.fromEntries(filterEntries()));
}

// Returns these parameters of the URL.
export function paramsOf(...names: string[]): Params {
  return Object.fromEntries(names.map((name) => [name, param(name)]));
}
