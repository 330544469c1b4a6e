#include "server/cli/run_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "schema/util/enum_names.h"
#include "server/analysis/speed.h"
#include "server/cli/roofline.h"
#include "server/cli/sm_map.h"
#include "server/cli/table.h"
#include "server/cli/unit_results.h"
#include "server/cli/unit_tables.h"

namespace vecbench::cli {
namespace {

std::string result_text(const Measurement& measurement) {
  if (const auto& mismatch = measurement.mismatch) {
    if (!mismatch->wrong_bits) return "WRONG " + mismatch->found_by;
    return fmt::format("WRONG: {}, first at {}", mismatch->count, mismatch->first_index);
  }
  if (!measurement.verified) return "";
  return *measurement.verified ? "verified" : "WRONG";
}

// Adds any new notes to the footnotes, and returns their numbers there, such as "1,3".
std::string footnote_numbers(const std::vector<Note>& notes, std::vector<std::string>& footnotes) {
  std::vector<std::string> numbers;
  for (const Note& note : notes) {
    const auto index = std::ranges::find(footnotes, note.text) - footnotes.begin();
    if (index == std::ssize(footnotes)) footnotes.push_back(note.text);
    numbers.push_back(std::to_string(index + 1));
  }
  return join(numbers, ",");
}

std::string details_line(const Measurement& measurement) {
  if (measurement.details.empty()) return "";
  return fmt::format("Details of {}: {}\n", analysis::describe(measurement.key),
                     printable(format_fields(measurement.details)));
}

std::string occupancy_text(const Measurement& m) {
  return m.occupancy ? fmt::format("{:.0f}%", *m.occupancy * 100) : "";
}

std::string noise_text(const Measurement& m) {
  return m.time && m.time->noise ? percent_text(*m.time->noise * 100) : "";
}

// Leaves out the compute units, which have a table of their own.
std::string measurement_table(const Run& run, bool with_resources = false) {
  std::vector<Measurement> listed;
  std::ranges::remove_copy_if(run.measurements, std::back_inserter(listed), is_unit);
  const auto any = [&](auto test) { return std::ranges::any_of(listed, test); };
  const bool only_adds = !any([](const Measurement& m) { return m.key.benchmark != "add"; });
  const bool only_f32 = !any([](const Measurement& m) { return m.key.dtype != "f32"; });
  std::vector<std::string> footnotes;
  Rows rows;
  for (const Measurement& measurement : listed) {
    const SeriesKey& key = measurement.key;
    const auto& time = measurement.time;
    // A bandwidth has the column GB/s, and a latency has the column median.
    const bool is_bandwidth = key.unit == kBandwidthUnit;
    const bool is_other = measurement.value && !is_bandwidth && (key.unit != kLatencyUnit || !time);
    rows.push_back({
        {"benchmark", only_adds ? "" : key.benchmark, kLeft},
        {"variant", (measurement.device_id ? "cpu " : "") + key.variant, kLeft},
        {"dtype", only_f32 ? "" : key.dtype, kLeft},
        {"n", count_text(key.n)},
        {"cache", key.cache ? std::string(name_of(*key.cache)) : "", kLeft},
        {"block", cell_text(key.block_size)},
        {"blocks/SM", cell_text(key.blocks_per_sm)},
        {"threads", cell_text(key.threads)},
        {"registers", with_resources ? cell_text(measurement.registers_per_thread) : ""},
        {"occupancy", with_resources ? occupancy_text(measurement) : ""},
        {"params", format_fields(key.params), kLeft},
        {"median", time ? duration_text(time->median) : ""},
        {"noise", noise_text(measurement)},
        {"GB/s", is_bandwidth ? figure_text(measurement.value) : ""},
        {"value", is_other ? figure_text(measurement.value) : ""},
        {"unit", is_other ? key.unit : "", kLeft},
        {"of peak", percent_text(measurement.percent_of_peak)},
        {"notes", footnote_numbers(measurement.notes, footnotes), kLeft},
        {"result", result_text(measurement), kLeft},
    });
  }
  std::string text = format_table(rows);
  for (const Measurement& measurement : run.measurements) text += details_line(measurement);
  for (std::size_t i = 0; i < footnotes.size(); ++i)
    text += fmt::format("Note {}: {}\n", i + 1, printable(footnotes[i]));
  return text;
}

// Each of the following parts is empty for a run that has no data for it.

constexpr std::size_t kTimelineRows = 20;

std::string phases_table(const Run& run) {
  Rows rows;
  for (const Measurement& m : run.measurements) {
    if (!m.phases || !m.setup || run.suite) continue;
    rows.push_back({{"roundtrip", m.key.variant, kLeft},
                    {"dtype", m.key.dtype, kLeft},
                    {"n", count_text(m.key.n)},
                    {"to GPU", duration_text(m.phases->h2d)},
                    {"GB/s", figure_text(m.h2d_gb_per_s)},
                    {"launch", duration_text(m.phases->launch)},
                    {"kernel", duration_text(m.phases->kernel)},
                    {"to host", duration_text(m.phases->d2h)},
                    {"GB/s", figure_text(m.d2h_gb_per_s)},
                    {"total", duration_text(m.phases->total)},
                    {"allocation", duration_text(m.setup->allocation)},
                    {"pinning", duration_text(m.setup->pinning)}});
  }
  return format_table(rows);
}

std::string sweep_table(const Run& run) {
  if (!run.summary || !run.summary->sweep) return "";
  Rows rows;
  for (const SweepSize& size : *run.summary->sweep) {
    for (const SweepBest& best : size.best) {
      rows.push_back(
          {{"n", count_text(size.n)},
           {"variant", best.variant, kLeft},
           {"best block", cell_text(best.block_size)},
           {"tied with", fmt::format("{}", fmt::join(best.tied_block_sizes, ", ")), kLeft},
           {"GB/s", figure_text(best.gb_per_s)},
           {"gain", size.gain && &best == &size.best.back()
                        ? fmt::format("{:.2f}x", size.gain.value_or(0))
                        : ""}});
    }
  }
  return format_table(rows);
}

std::string crossover_table(const Run& run) {
  if (!run.summary || !run.summary->crossover) return "";
  Rows rows;
  for (const CrossoverSize& size : run.summary->crossover->sizes) {
    rows.push_back({{"n", count_text(size.n)},
                    {"plain loop", duration_text(size.cpu_naive)},
                    {"tuned CPU", duration_text(size.cpu_tuned)},
                    {"GPU kernel", duration_text(size.gpu_kernel)},
                    {"end to end", duration_text(size.gpu_end_to_end)},
                    {"by", cell_text(size.end_to_end_variant), kLeft}});
  }
  return format_table(rows);
}

std::string timeline_table(const Run& run) {
  Rows rows;
  for (const Measurement& m : run.measurements) {
    const std::size_t step = (m.timeline.size() / kTimelineRows) + 1;
    for (std::size_t i = 0; i < m.timeline.size(); ++i) {
      if (i % step != 0 && i + 1 != m.timeline.size()) continue;
      const TimelinePoint& point = m.timeline[i];
      rows.push_back(
          {{"at", fmt::format("{:.1f} s", point.at.count())},
           {"GB/s", figure_text(point.gb_per_s)},
           {"TFLOP/s", figure_text(point.tflop_per_s)},
           {"GPU C", rounded_text(point.temperature_c)},
           {"memory C", rounded_text(point.memory_temperature_c)},
           {"SM MHz", cell_text(point.sm_clock_mhz)},
           {"memory MHz", cell_text(point.memory_clock_mhz)},
           {"W", rounded_text(point.power_w)},
           {"throttled", point.throttle_reasons ? join(*point.throttle_reasons, ",") : "", kLeft}});
    }
  }
  return format_table(rows);
}

// Lists only the regions that were slow or wrong.
std::string regions_table(const Run& run) {
  Rows rows;
  for (const Measurement& m : run.measurements) {
    for (std::size_t i = 0; i < m.regions.size(); ++i) {
      const ScanRegion& region = m.regions[i];
      const auto& wrong = region.mismatch;
      if (!region.slow && !wrong) continue;
      rows.push_back({{"region", fmt::format("{}", i)},
                      {"from", format_bytes(static_cast<double>(region.offset_bytes))},
                      {"GB/s", figure_text(region.gb_per_s)},
                      {"slow", region.slow ? "yes" : ""},
                      {"wrong", wrong ? fmt::format("{}", wrong->count) : ""},
                      {"first at", wrong ? fmt::format("{}", wrong->first_index) : ""},
                      {"bits", wrong ? cell_text(wrong->wrong_bits) : ""}});
    }
  }
  return format_table(rows);
}

// Returns the last readings. A unit's are a last resort, since a soak or a transfer that came
// before it says more about heat and the link.
Telemetry readings_under_load(const Run& run) {
  std::optional<Telemetry> of_unit;
  std::optional<Telemetry> of_other;
  for (const Measurement& m : run.measurements) {
    if (m.telemetry) (is_unit(m) ? of_unit : of_other) = m.telemetry;
  }
  return of_other.value_or(of_unit.value_or(Telemetry()));
}

std::string telemetry_line(const Run& run) {
  Telemetry last = readings_under_load(run);
  std::set<int> xids;
  for (const Measurement& m : run.measurements) {
    const Telemetry each = m.telemetry.value_or(Telemetry());
    if (each.xids) xids.insert(each.xids->begin(), each.xids->end());
    last.ecc_uncorrected = std::max(last.ecc_uncorrected, each.ecc_uncorrected);
    if (each.remapped_rows) last.remapped_rows = each.remapped_rows;
  }
  std::vector<std::string> parts;
  if (last.sm_clock_mhz) parts.push_back(fmt::format("SM {} MHz", *last.sm_clock_mhz));
  if (last.memory_clock_mhz) parts.push_back(fmt::format("memory {} MHz", *last.memory_clock_mhz));
  if (last.temperature_c) parts.push_back(rounded_text(last.temperature_c) + " C");
  if (last.power_limit_w) parts.push_back("limit " + rounded_text(last.power_limit_w) + " W");
  if (last.pcie_generation && last.pcie_width) {
    parts.push_back(fmt::format("PCIe {} x{}", *last.pcie_generation, *last.pcie_width));
  }
  if (last.ecc_uncorrected > 0U)
    parts.push_back(cell_text(last.ecc_uncorrected) + " uncorrectable ECC errors");
  if (last.remapped_rows && last.remapped_rows->failed)
    parts.emplace_back("a row remap has failed");
  for (const int xid : xids) parts.push_back(fmt::format("Xid {}", xid));
  return parts.empty() ? "" : "Under load: " + join(parts, ", ") + ".\n";
}

std::string device_heading(const Run& run) {
  const Device& device = run.device;
  std::string about = device.id;
  if (device.peak_gb_per_s) about += fmt::format(", peak {:.0f} GB/s", *device.peak_gb_per_s);
  if (run.environment.driver) about += ", driver " + *run.environment.driver;
  return fmt::format("{} on {}\n{}\n", printable(device.model), printable(device.host),
                     printable(about));
}

std::string summary_line(const Run& run) {
  return run.summary ? printable(run.summary->text) + "\n" : "";
}

}  // namespace

std::string format_ladder(const Run& run) {
  return fmt::format("{}\n{}\n{}{}", device_heading(run), measurement_table(run, true),
                     telemetry_line(run), summary_line(run));
}

std::string format_run(const Run& run, const std::optional<std::string>& remark) {
  const Device& device = run.device;
  const std::vector<Measurement> units = units_of(run);
  std::vector<std::string> parts = {
      device_heading(run),
      measurement_table(run),
      format_units(units, device),
      format_sm_map(units, device),
      format_hierarchy(run.summary ? run.summary->hierarchy : std::nullopt),
      format_roofline(make_roofline(units, device, device_memory_gb_per_s(run))),
      phases_table(run),
      sweep_table(run),
      crossover_table(run),
      timeline_table(run),
      regions_table(run),
      fmt::format("{}{}{}Stored as {}\n", telemetry_line(run), summary_line(run),
                  remark ? *remark + "\n" : "", printable(run.id))};
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace vecbench::cli
