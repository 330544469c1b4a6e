#include "server/import/complete_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "schema/codec/json.h"
#include "schema/codec/posted_runs.h"
#include "schema/model/imported_run.h"
#include "schema/util/enum_names.h"
#include "schema/util/host_spelling.h"
#include "schema/util/ids.h"
#include "server/import/assign_devices.h"
#include "server/import/device_names.h"
#include "server/import/measured_devices.h"
#include "server/import/nvbandwidth.h"
#include "server/import/percent_of_peak.h"

namespace vecbench::importing {
namespace {

// People and spreadsheets drop the seconds.
constexpr std::chrono::minutes kOwnTimeTolerance{1};
// Another tool prints its date at some point of a job that began earlier.
constexpr std::chrono::minutes kToolTimeTolerance{60};
// A date without a zone was read as UTC, and zones are up to 14 hours from that.
constexpr std::chrono::minutes kZoneTolerance = std::chrono::hours(14) + kToolTimeTolerance;

Problem contradiction(const std::string& option, std::string_view given, std::string_view stated) {
  return invalid(option, "is {}, but the file says {}. Leave the option out.", quote(given),
                 quote(stated));
}

// Fills in what the file lacks, and refuses an option that contradicts the file.
void apply_option(const std::string& option, const std::optional<std::string>& given,
                  std::string& stated, bool (*agree)(std::string_view, std::string_view)) {
  const std::string_view text = given ? trim(*given) : "";
  if (text.empty()) return;
  if (text.size() > kLongestNameInRun)
    throw invalid(option, quote(text) + " is too long for a name.");
  if (stated.empty()) stated = text;
  if (!agree(text, stated)) throw contradiction(option, text, stated);
}

void for_each_draft(auto& outputs, const auto& visit) {
  for (auto& output : outputs) {
    for (auto& draft : output.drafts) visit(output, draft);
  }
}

// Returns the first date in a log of one job. It then serves for the tools that print none.
std::optional<Timestamp> date_of_log(std::vector<ToolOutput>& outputs) {
  std::set<Timestamp> dates;
  for_each_draft(outputs, [&](const ToolOutput& output, const DraftRun& draft) {
    if (draft.has_time && !output.tool.empty()) dates.insert(draft.run.started_at);
  });
  if (dates.empty() || *dates.rbegin() - *dates.begin() > std::chrono::hours(24))
    return std::nullopt;
  return *dates.begin();
}

void check_time(DraftRun& draft, Timestamp given, bool is_own) {
  const auto of_tool = draft.lacks_zone ? kZoneTolerance : kToolTimeTolerance;
  const auto tolerance = is_own ? kOwnTimeTolerance : of_tool;
  if (std::chrono::abs(draft.run.started_at - given) >= tolerance)
    throw contradiction("started_at", format_time(given), format_time(draft.run.started_at));
  if (draft.lacks_zone) draft.run.started_at = given;
}

void assign_times(std::vector<ToolOutput>& outputs, const ImportOptions& options) {
  std::optional<Timestamp> time = options.started_at;
  if (!time) time = date_of_log(outputs);
  if (!time) time = options.default_time;
  const bool overrules = options.started_at && !options.measured_on.empty();
  // The time helps to find a device, so even a draft that is refused for lack of one gets one.
  for_each_draft(outputs, [&](const ToolOutput&, DraftRun& draft) {
    if (!draft.has_time || overrules) draft.run.started_at = time.value_or(now());
  });
  for_each_draft(outputs, [&](const ToolOutput& output, DraftRun& draft) {
    if (!has_result(draft) || overrules) return;
    if (!draft.has_time && !time) {
      throw invalid("started_at",
                    "is needed: the file does not say when it was measured. Give a time like "
                    "2026-03-01T12:00:00Z, or now.");
    }
    if (draft.has_time && options.started_at)
      check_time(draft, *options.started_at, output.tool.empty());
  });
}

void apply_model(std::vector<ToolOutput>& outputs, const ImportOptions& options) {
  for_each_draft(outputs, [&](const ToolOutput& output, DraftRun& draft) {
    Device& device = draft.run.device;
    if (has_result(draft) && (device.kind != DeviceKind::node || output.tool.empty()))
      apply_option("model", options.model, device.model, may_be_same_model);
  });
}

void apply_host(std::vector<ToolOutput>& outputs, const ImportOptions& options,
                DeviceFinder& finder) {
  const auto shows_host = [&](const std::string& id) { return !host_of_id(id, finder).empty(); };
  const bool has_name = options.host || std::ranges::any_of(options.devices, shows_host);
  for_each_draft(outputs, [&](const ToolOutput& output, DraftRun& draft) {
    // Any machine may call itself this, so the user's name for it is no contradiction.
    if (has_name && !output.tool.empty() && may_be_same_host(draft.run.device.host, "localhost"))
      draft.run.device.host.clear();
    if (options.host && move_to_group_host(draft, trim(*options.host))) return;
    if (has_result(draft) || draft.run.device.host.empty())
      apply_option("host", options.host, draft.run.device.host, may_be_same_host);
  });
}

// Takes every step, and then throws one Problem with the complaints of all that failed.
void take_all_steps(const std::vector<std::function<void()>>& steps) {
  std::vector<std::string> complaints;
  std::string field;
  for (const auto& step : steps) {
    try {
      step();
    } catch (const Problem& problem) {
      if (problem.kind() != ProblemKind::invalid) throw;
      if (complaints.empty()) field = problem.field();
      complaints.emplace_back(problem.what());
    }
  }
  if (!complaints.empty()) throw Problem(ProblemKind::invalid, join(complaints, " "), field);
}

// Stored ids depend on this, so what it covers must not change between releases.
std::string derived_id(const Run& run, std::string_view tool) {
  std::string text = fmt::format("{} {}", run.device.id, run.started_at.time_since_epoch().count());
  for (const Measurement& m : run.measurements) {
    // A latency counts by its time alone, under the key of a bandwidth.
    const bool is_latency = m.key.unit == kLatencyUnit;
    SeriesKey key = m.key;
    if (is_latency) std::tie(key.unit, key.better) = std::pair(kBandwidthUnit, Better::higher);
    text += fmt::format("\n{} {:.9e} {:.9e} {}", canonical_json(key),
                        is_latency ? 0 : m.value.value_or(0), m.time ? m.time->median.count() : 0,
                        m.verified == false);
  }
  if (run.error) text += fmt::format("\n{}", name_of(run.error->code));
  // FNV-1a, in 128 bits.
  __extension__ using Wide = unsigned __int128;
  Wide hash = Wide{0x6c62272e07bb0142} << 64U | 0x62b821756295c58dU;
  for (const char byte : text) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * (Wide{1} << 88U | 0x13BU);
  }
  return fmt::format("{}-{:016x}{:016x}", tool, static_cast<std::uint64_t>(hash >> 64U),
                     static_cast<std::uint64_t>(hash));
}

void finish_foreign_run(Run& run, std::string_view tool, bool was_run_by_us) {
  for (Measurement& measurement : run.measurements) measurement.key.tool = tool;
  run.id = derived_id(run, tool);
  add_percent_of_peak(run);
  if (was_run_by_us) return;
  run.labels[kTriggerLabel] = kImportTrigger;
  run.device.pci_address = full_address(run.device);
  if (!has_serial(run.device)) run.device.serial.reset();
}

void add_runs(ToolOutput& output, const ImportOptions& options, DeviceFinder& finder,
              Imported& imported) {
  const std::size_t first = imported.runs.size();
  std::set<std::string> seen;
  for (std::size_t i = 0; i < output.drafts.size(); ++i) {
    if (!has_result(output.drafts[i])) continue;
    Run& run = output.drafts[i].run;
    if (is_cpu_id(run.device.id) && run.device.kind == DeviceKind::gpu)
      run.device.kind = DeviceKind::cpu;
    if (!output.tool.empty()) {
      // A new card in a known host must not start a second host.
      if (!finder.with_id(run.device.id)) run.device.host = finder.spelling_of(run.device.host);
      finish_foreign_run(run, output.tool, !options.measured_on.empty());
    }
    if (!seen.insert(to_json(run)).second) continue;
    imported.runs.push_back(checked_run(run, DeviceNames::optional));
    imported.origins.push_back(output.origins[i]);
  }
  if (output.tool == "nvbandwidth") name_link_peers(std::span(imported.runs).subspan(first));
}

}  // namespace

void complete_runs(std::vector<ToolOutput> outputs, const ImportOptions& options,
                   KnownDevices* known, Imported& imported) {
  if (outputs.empty()) return;
  for_each_draft(outputs, [](ToolOutput& output, const DraftRun& draft) {
    const Device& device = draft.run.device;
    output.origins.push_back(
        {.is_complete = output.is_lossless && !device.model.empty() && !device.host.empty()});
  });
  DeviceFinder finder(known, outputs);
  if (options.measured_on.empty()) {
    take_all_steps({[&] { apply_model(outputs, options); },
                    [&] { apply_host(outputs, options, finder); },
                    [&] { assign_times(outputs, options); },
                    [&] { assign_devices(outputs, options.devices, finder); }});
  } else {
    for (ToolOutput& output : outputs) assign_measured_devices(output, options, imported.skipped);
    assign_times(outputs, options);
  }
  for (ToolOutput& output : outputs) add_runs(output, options, finder, imported);
}

}  // namespace vecbench::importing
