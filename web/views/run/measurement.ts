import type { Measurement, Mismatch, Run } from "@/api";
import { count, describeWrongSms, fixed, sortByScore } from "@/lib";

// The code of the note that names the compute units which a card lacks.
export const LEFT_OUT = "left_out";

export function isWrong({ verified, mismatch, sms }: Measurement): boolean {
  return verified === false || mismatch !== null || Boolean(sms?.wrong.length);
}

// Returns a number that is higher for a better measurement of the same unit, and 0 for no value.
export function speedOf({ value, better }: Measurement): number {
  return value && better === "lower" ? 1 / value : (value ?? 0);
}

// Picks the measurement that stands for a run: a wrong one if any, else the first benchmark's best
// on the run's own device, at the largest size, since a small size may only measure the cache.
export function mainMeasurement({ measurements }: Run): Measurement | undefined {
  return sortByScore(measurements, (each) => [
    isWrong(each),
    each.device_id === null,
    each.benchmark === measurements[0]?.benchmark,
    each.unit === measurements[0]?.unit,
    each.n,
    speedOf(each),
  ])[0];
}

export function describeMismatch(mismatch: Mismatch): string {
  const { found_by, count: wrong, first_index, wrong_bits } = mismatch;
  if (found_by === "sum") return "The sum was wrong.";
  if (found_by === "arithmetic") return `The arithmetic had ${count(wrong, "wrong result")}.`;
  const bits = wrong_bits ? ` The wrong bits were ${wrong_bits}.` : "";
  return `${count(wrong, "element")} came out wrong, the first at index ${fixed(first_index)}.${bits}`;
}

export function describeWrongResult(measurement: Measurement): string {
  const { mismatch } = measurement;
  return describeWrongSms(measurement) ?? (mismatch ? describeMismatch(mismatch) : "");
}

export function hasSlowSms({ sms }: Measurement): boolean {
  return Boolean(sms?.slow.length);
}

export function isOnlyPowerCap(reading: { throttle_reasons: string[] | null } | null): boolean {
  return reading?.throttle_reasons?.join() === "sw_power_cap";
}
