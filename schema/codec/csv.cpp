#include "schema/codec/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "schema/codec/csv_row.h"
#include "schema/codec/run_columns.h"

namespace vecbench {
namespace {

using csv::line;
using csv::Row;

Row row_for(const Run& run, const Measurement& measurement, const RowPart& part = {}) {
  Row row;
  run_columns(run, measurement, part, row);
  return row;
}

// Writes a soak's points and a scan's regions, each as if it were a measurement.
std::string part_lines(const Run& run, const Measurement& whole) {
  std::string lines;
  for (const TimelinePoint& point : whole.timeline) {
    const Telemetry telemetry{.sm_clock_mhz = point.sm_clock_mhz,
                              .memory_clock_mhz = point.memory_clock_mhz,
                              .throttle_reasons = point.throttle_reasons,
                              .temperature_c = point.temperature_c,
                              .memory_temperature_c = point.memory_temperature_c,
                              .power_w = point.power_w};
    const Measurement part{.key = whole.key, .value = point.gb_per_s, .telemetry = telemetry};
    lines +=
        line(row_for(run, part, {"timeline", point.at, std::nullopt, point.tflop_per_s}).cells);
  }
  for (const ScanRegion& region : whole.regions) {
    const Measurement part{.key = whole.key,
                           .value = region.gb_per_s,
                           .verified = !region.mismatch,
                           .mismatch = region.mismatch};
    lines += line(row_for(run, part, {"region", std::nullopt, region}).cells);
  }
  return lines;
}

Row row_for(const DeviceRecord& record) {
  const Device& value = record.device;
  Row field;
  field("id", value.id);
  field("alias", record.alias);
  VECBENCH_FIELDS(kind, model, host, memory_bytes, peak_gb_per_s);
  field("default_n", record.default_n);
  field("health", record.verdict.health);
  field("action", record.verdict.action);
  field("advice", record.verdict.advice);
  return field;
}

Row row_for(const Finding& value) {
  Row field;
  VECBENCH_FIELDS(id, kind, state, device_id, host, change_pct, first_seen_at, first_run_id,
                  summary);
  field("cause", value.cause.text);
  VECBENCH_FIELDS(action, advice, affects, primary_id);
  field("rule", value.evidence.rule);
  VECBENCH_FIELDS(health);
  return field;
}

Row row_for(const MeasurementComparison& value) {
  const SeriesKey& key = value.key;
  Row field;
  field("benchmark", key.benchmark);
  field("variant", key.variant);
  field("dtype", key.dtype);
  field("n", key.n);
  field("block_size", key.block_size);
  field("unit", legacy_unit(key.unit));
  VECBENCH_FIELDS(a, b, change_pct, margin_pct, verdict, reason);
  field("better", key.better);
  field("params", key.params);
  return field;
}

template <class T>
std::string one_row_each(std::span<const T> items) {
  std::string csv = line(row_for(T()).names);
  for (const T& item : items) csv += line(row_for(item).cells);
  return csv;
}

}  // namespace

bool looks_like_formula(std::string_view text) {
  // Spreadsheets for East Asia take the full-width signs too.
  constexpr auto kSigns =
      std::to_array<std::string_view>({"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"});
  return text.find_first_of("\t\r\n") == 0 ||
         std::ranges::any_of(kSigns,
                             [&](std::string_view sign) { return trim(text).starts_with(sign); });
}

std::string to_csv(std::span<const Run> runs) {
  std::string csv = line(row_for({}, {}).names);
  for (const Run& run : runs) {
    for (const Measurement& measurement : run.measurements) {
      csv += line(row_for(run, measurement).cells) + part_lines(run, measurement);
    }
  }
  return csv;
}

std::string to_csv(std::span<const DeviceRecord> records) { return one_row_each(records); }
std::string to_csv(std::span<const Finding> findings) { return one_row_each(findings); }
std::string to_csv(std::span<const MeasurementComparison> differences) {
  return one_row_each(differences);
}

}  // namespace vecbench
