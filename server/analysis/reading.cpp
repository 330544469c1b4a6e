#include "server/analysis/reading.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace vecbench::analysis {
namespace {

constexpr int kSlowestWorkingPstate = 2;  // GeForce cards compute in P2.
constexpr double kIdlePowerShare = 0.3;
constexpr std::uint64_t kSmallestBusyTransfer = 1U << 20U;
constexpr Seconds kTimeToHeatUp{60};
constexpr std::size_t kLastingPoints = 3;

// Gives each of these fields of `merged` its value in `older`, if it has none yet.
void fill_gaps(Telemetry& merged, const Telemetry& older, auto... members) {
  ((merged.*members = merged.*members ? merged.*members : older.*members), ...);
}

// Takes each field from the last measurement that has it. A run reads some only once.
Telemetry merge_telemetry(const std::vector<const Measurement*>& measured) {
  using T = Telemetry;
  Telemetry merged;
  for (const Measurement* m : std::views::reverse(measured)) {
    const Telemetry& each = m->telemetry.value();  // NOLINT(bugprone-unchecked-optional-access)
    fill_gaps(merged, each, &T::sm_clock_mhz, &T::max_sm_clock_mhz, &T::memory_clock_mhz,
              &T::max_memory_clock_mhz, &T::pstate, &T::temperature_c, &T::memory_temperature_c,
              &T::power_w, &T::power_limit_w, &T::ecc_enabled, &T::ecc_corrected,
              &T::ecc_uncorrected, &T::ecc_corrected_lifetime, &T::ecc_uncorrected_lifetime,
              &T::remapped_rows, &T::max_pcie_generation, &T::max_pcie_width, &T::pcie_replays,
              &T::other_processes, &T::default_power_limit_w, &T::slowdown_temperature_c,
              &T::application_clocks, &T::retired_pages, &T::sram_threshold_exceeded,
              &T::unrepairable_memory, &T::repair_pending, &T::inforom_corrupt, &T::nvlink,
              &T::recovery_action, &T::nvml_error);
    // The link may save power between transfers, so its best state is the one that counts.
    merged.pcie_width = std::max(merged.pcie_width, each.pcie_width);
    merged.pcie_generation = std::max(merged.pcie_generation, each.pcie_generation);
    if (!each.xids) continue;
    std::vector<int>& xids = merged.xids ? *merged.xids : merged.xids.emplace();
    xids.insert(xids.begin(), each.xids->begin(), each.xids->end());
  }
  return merged;
}

// How many of a run's measurements, or of a soak's points, had each throttle reason.
struct ThrottleCounts {
  std::map<std::string, std::size_t> by_reason;
  std::size_t readings = 0;
  std::optional<int> lowest_clock_mhz;  // Among those that had any.

  void add(const std::optional<std::vector<std::string>>& reasons, std::optional<int> clock_mhz) {
    if (!reasons) return;
    ++readings;
    for (const std::string& reason : *reasons) ++by_reason[reason];
    if (!reasons->empty() && clock_mhz)
      lowest_clock_mhz = std::min(*clock_mhz, lowest_clock_mhz.value_or(*clock_mhz));
  }
};

void merge_throttling(const std::vector<const Measurement*>& measured, Reading& reading) {
  ThrottleCounts points;
  ThrottleCounts measurements;
  Seconds duration{};
  for (const Measurement* m : measured) {
    const Telemetry& each = m->telemetry.value();  // NOLINT(bugprone-unchecked-optional-access)
    measurements.add(each.throttle_reasons, each.sm_clock_mhz);
    for (const TimelinePoint& point : m->timeline) {
      points.add(point.throttle_reasons, point.sm_clock_mhz);
      duration = std::max(duration, point.at);
    }
  }
  const bool is_long = duration >= kTimeToHeatUp && points.readings >= kLastingPoints;
  if (is_long) reading.load = Load::sustained;
  const ThrottleCounts& counts = is_long ? points : measurements;
  if (counts.readings == 0) return;
  std::vector<std::string>& reasons = reading.telemetry.throttle_reasons.emplace();
  for (const auto& [reason, count] : counts.by_reason) {
    // By itself, hw_slowdown may show for a moment whenever the clocks change.
    const bool counts_in_run = reason != "hw_slowdown" || 2 * count >= counts.readings;
    const bool counts_in_soak = count >= std::max(kLastingPoints, counts.readings / 10);
    if (is_long ? counts_in_soak : counts_in_run) reasons.push_back(reason);
  }
  if (!reasons.empty() && counts.lowest_clock_mhz)
    reading.telemetry.sm_clock_mhz = counts.lowest_clock_mhz;
}

std::optional<int> unthrottled_clock_of(const Telemetry& telemetry) {
  const auto is_setting = [](const std::string& reason) { return reason == "applications_clocks"; };
  const auto& reasons = telemetry.throttle_reasons;
  return reasons && std::ranges::all_of(*reasons, is_setting) ? telemetry.sm_clock_mhz
                                                              : std::nullopt;
}

// A process may hold the GPU open without giving it work. Throttling lowers the power of one that
// has work. But a reason that shows for a moment is no sign of work: those moments would otherwise
// be the only readings under load, and so seem to come in a row.
bool is_working(const Telemetry& telemetry) {
  const auto lasts = [](const std::string& reason) { return reason != "hw_slowdown"; };
  const bool is_cut =
      telemetry.sm_clock_mhz.value_or(0) < kCutClockShare * telemetry.max_sm_clock_mhz.value_or(1);
  if (is_cut && telemetry.throttle_reasons &&
      std::ranges::any_of(*telemetry.throttle_reasons, lasts))
    return true;
  return !telemetry.power_w || !telemetry.power_limit_w ||
         *telemetry.power_w >= kIdlePowerShare * *telemetry.power_limit_w;
}

}  // namespace

bool Reading::is_throttled_by(std::string_view reason) const {
  return telemetry.throttle_reasons && std::ranges::count(*telemetry.throttle_reasons, reason) > 0;
}

std::optional<Reading> reading_of(const Run& run) {
  if (run.device.kind != DeviceKind::gpu) return std::nullopt;
  Reading reading;
  std::vector<const Measurement*> measured;
  for (const Measurement& m : run.measurements) {
    if (!m.telemetry || m.device_id) continue;  // With an id, another device measured it.
    measured.push_back(&m);
    const bool is_transfer = m.traits.depends_on_host && m.key.n >= kSmallestBusyTransfer;
    if (is_transfer) reading.needs_full_speed = true;
    if (is_transfer || m.telemetry->pstate <= kSlowestWorkingPstate)
      reading.needs_full_width = true;
    reading.unthrottled_clock_mhz =
        std::max(reading.unthrottled_clock_mhz, unthrottled_clock_of(*m.telemetry));
  }
  if (measured.empty()) return std::nullopt;
  // A time in the future would keep every later reading from counting.
  reading.at = std::min(run.finished_at.value_or(run.started_at), now());
  reading.run_id = run.id;
  reading.host = run.device.host;
  reading.telemetry = merge_telemetry(measured);
  reading.load = Load::brief;
  merge_throttling(measured, reading);
  // A configured command may have left the GPU idle, and its clocks and link then mean nothing.
  const Telemetry& merged = reading.telemetry;
  if (run.command && (merged.pstate > kSlowestWorkingPstate || !is_working(merged))) {
    reading.load = Load::idle;
    reading.needs_full_width = reading.needs_full_speed = false;
    reading.unthrottled_clock_mhz.reset();
  }
  return reading;
}

std::optional<Reading> reading_of(const IdleReadings& beat, Timestamp sent_at) {
  if (!beat.telemetry) return std::nullopt;
  Reading reading{{.at = std::min(sent_at, now()), .telemetry = *beat.telemetry}};
  if (beat.in_use != true || beat.telemetry->pstate > kSlowestWorkingPstate) return reading;
  reading.needs_full_width = true;
  if (!is_working(*beat.telemetry)) return reading;
  reading.load = Load::sustained;
  reading.needs_full_speed = true;
  reading.unthrottled_clock_mhz = unthrottled_clock_of(*beat.telemetry);
  return reading;
}

bool has_any_value(Telemetry telemetry) {
  telemetry.xids.reset();
  telemetry.nvml_error.reset();
  // These come from tables, and may be there even if the GPU itself does not answer.
  telemetry.max_pcie_width = telemetry.max_pcie_generation = std::nullopt;
  telemetry.max_sm_clock_mhz = telemetry.max_memory_clock_mhz = std::nullopt;
  if (telemetry.throttle_reasons && telemetry.throttle_reasons->empty())
    telemetry.throttle_reasons.reset();
  return telemetry != Telemetry();
}

bool has_live_value(Telemetry telemetry) {
  telemetry.ecc_uncorrected = telemetry.ecc_uncorrected_lifetime = std::nullopt;
  telemetry.remapped_rows.reset();
  return has_any_value(std::move(telemetry));
}

}  // namespace vecbench::analysis
