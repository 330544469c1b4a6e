import { ApiError, type DeviceRecord } from "@/api";
import { isUnitBenchmark, param } from "@/lib";
import type { JobRequest } from "./submit";

// A field of the job form. Its value is kept in the URL, under its name in the API.
export interface Field {
  name: string;
  label: string;
  hint?: string;
  placeholder?: string;
  choices?: string[];
  isList?: boolean;
  isAdvanced?: boolean;
}

const FIELDS: Field[] = [
  { name: "variant", label: "Variants", isList: true, hint: "Tick none for the default." },
  { name: "dtype", label: "Types", isList: true },
  {
    name: "n",
    label: "Size (elements)",
    isList: true,
    placeholder: "Automatic",
    hint: "One or several, with a space after each comma: 1e6, 1.5M, 2^28",
  },
  {
    name: "block_size",
    label: "Block size (threads)",
    isList: true,
    placeholder: "Automatic",
    hint: "One or several: 128, 256",
  },
  { name: "duration_s", label: "Duration (s)", placeholder: "60" },
  { name: "labels", label: "Labels", hint: "Stored with the run: rack=r12, note=new fan" },
  { name: "cache", label: "Cache", choices: ["cold", "warm"], isAdvanced: true },
  {
    name: "blocks_per_sm",
    label: "Blocks per SM",
    isList: true,
    hint: "For grid_stride",
    isAdvanced: true,
  },
  { name: "seed", label: "Seed", placeholder: "1", isAdvanced: true },
  { name: "timeout_s", label: "Timeout (s)", isAdvanced: true },
  { name: "sampling.min_samples", label: "Min. samples", isAdvanced: true },
  { name: "sampling.max_samples", label: "Max. samples", isAdvanced: true },
  { name: "sampling.min_time_s", label: "Min. sampling time (s)", isAdvanced: true },
  { name: "sampling.max_time_s", label: "Max. sampling time (s)", isAdvanced: true },
  { name: "sampling.tolerance", label: "Tolerance (a fraction)", isAdvanced: true },
];

// A compute unit chooses these for itself.
const ARRAY_FIELDS = ["n", "block_size", "blocks_per_sm", "cache"];

interface Draft {
  job: JobRequest;
  fields: Field[]; // These apply to the chosen device and benchmark or suite.
  error?: ApiError; // This is set if some input could not be parsed.
}

// Returns the name of the benchmark, suite or command that the form is set to.
export function chosenName(device: DeviceRecord): string {
  const names = [...device.benchmarks, ...Object.keys(device.suites), ...device.commands];
  const usual = device.kind === "node" ? names[0] : undefined;
  return names.find((name) => name === param("what")) ?? usual ?? "add";
}

function fieldsFor(device: DeviceRecord, what: string): Field[] {
  const accepted = device.commands.includes(what) ? ["labels", "timeout_s"] : device.suites[what];
  const isUnit = isUnitBenchmark(what);
  // A suite that takes a type applies it to the add.
  const dtypes = device.benchmark_dtypes[accepted ? "add" : what] ?? [];
  const ownSettings: Record<string, Partial<Field>> = {
    variant: { choices: device.benchmark_variants[what] },
    dtype: { choices: dtypes, hint: `Tick none for ${isUnit ? "all" : "f32"}.` },
  };
  return FIELDS.filter(({ name }) => {
    if (name === "dtype" && dtypes.length < 2) return false;
    if (isUnit && ARRAY_FIELDS.includes(name)) return false;
    if (device.kind === "cpu" && name.startsWith("block")) return false;
    return accepted ? accepted.includes(name.replace(/\..*/, "")) : name !== "duration_s";
  }).map((field) => ({ ...field, ...ownSettings[field.name] }));
}

// Anything but a plain number is sent as typed, for the service to parse or reject.
function parseValue(text: string): string | number {
  return String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text;
}

function parseList({ name, choices }: Field, text: string): (string | number)[] {
  // A size of "1,500" or "1,5M" must not become two. It is sent whole, and the service rejects it.
  return text
    .split(name === "n" ? /,(?!\d)|(?<!(?:^|[\s,])\d{1,3}),(?!\d{3}(?!\d))/ : ",")
    .map((item) => item.trim())
    .filter((item) => item && (choices?.includes(item) ?? true))
    .map(parseValue);
}

// A comma starts a new label only where a name and "=" follow.
function parseLabels(text: string): Record<string, string> | undefined {
  const pairs = text.split(/,(?=[^,=]+=)/).map((pair) => /^([^=,]+)=(.*)$/s.exec(pair));
  const labels = new Map(pairs.map((pair) => [pair?.[1]?.trim() ?? "", pair?.[2]?.trim() ?? ""]));
  return labels.has("") || labels.size < pairs.length ? undefined : Object.fromEntries(labels);
}

// The fields in `leftOut` are taken to be empty.
export function draftOf(device: DeviceRecord, alias: string, leftOut?: Map<string, string>): Draft {
  const what = chosenName(device);
  const job: JobRequest = {
    device: alias,
    [device.suites[what] ? "suite" : "benchmark"]: what,
  };
  const draft: Draft = { job, fields: fieldsFor(device, what) };
  const sampling: JobRequest = {};
  for (const field of draft.fields) {
    const text = param(field.name)?.trim();
    if (!text || leftOut?.has(field.name)) continue;
    if (field.name === "labels") {
      job.labels = parseLabels(text);
      if (!job.labels)
        draft.error = new ApiError("Write each label once, as name=text.", 422, "labels");
    } else if (field.name.startsWith("sampling.")) {
      sampling[field.name.replace("sampling.", "")] = parseValue(text);
      job.sampling = sampling;
    } else {
      const values = field.isList ? parseList(field, text) : [parseValue(text)];
      job[field.name] = values.length > 1 ? values : values[0];
    }
  }
  return draft;
}
