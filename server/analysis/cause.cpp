#include "server/analysis/cause.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/util/numbers.h"
#include "schema/util/text.h"
#include "server/analysis/advice.h"
#include "server/analysis/speed.h"
#include "server/analysis/unit_rate.h"

namespace vecbench::analysis {
namespace {

using Text = std::optional<std::string>;

constexpr Setting kSmClock{"sm_clock", "the SM clock"};
constexpr Setting kMemoryClock{"memory_clock", "the memory clock"};
constexpr Setting kApplicationClocks{"application_clocks", "the application clocks"};
constexpr Setting kThrottling{"throttling", "throttling"};
constexpr Setting kTemperature{"temperature", "the temperature"};
constexpr Setting kLinkWidth{"pcie_width", "the PCIe link"};
constexpr Setting kLinkGeneration{"pcie_generation", "the PCIe generation"};
constexpr std::string_view kDefaultSuffix = " by default";

constexpr double kClockTolerance = 0.02;
// A healthy card gives up a tenth of its clock or more to keep to its power limit.
constexpr double kLowClockShare = 0.75;
// The driver begins to cut the clocks a few degrees before the hardware does.
constexpr double kSlowdownMarginC = 5;

std::optional<double> four_digits(std::optional<double> value) {
  return value ? std::optional(to_digits(*value, 4)) : std::nullopt;
}

struct Readings {
  Telemetry sensors;  // From the series' measurement, or else the run's last reading.
  std::optional<double> figure;
  bool uses_link = false;
  bool stays_on_card = false;  // Neither is set for another program's figure, which may do either.
};

Readings readings_in(const Measurement& m, const Telemetry& sensors) {
  const bool is_kernel = m.key.is_ours() || (m.key.n > 0 && m.key.unit == kBandwidthUnit);
  const bool uses_link = m.traits.depends_on_host || component_of(m.key) == Component::link;
  return {sensors, m.value, uses_link, is_kernel && !uses_link};
}

Readings readings_of(const Run& run, const std::optional<SeriesKey>& series) {
  const Telemetry* sensors = nullptr;
  const Measurement* own = nullptr;
  for (const Measurement& m : run.measurements) {
    if (m.telemetry && m.key == series) return readings_in(m, *m.telemetry);
    if (m.telemetry) sensors = &*m.telemetry;
    if (m.key == series) own = &m;
  }
  Telemetry last = sensors != nullptr ? *sensors : Telemetry();
  // Another measurement may have left the link idle, and so at a lower generation.
  last.pcie_generation.reset();
  return own != nullptr ? readings_in(*own, last) : Readings{last};
}

// Returns the run's measurement in the series, if that tested SMs.
const Measurement* unit_measurement(const Run& run, const std::optional<SeriesKey>& series) {
  const auto found = std::ranges::find_if(run.measurements, [&](const Measurement& m) {
    return (m.sms || m.per_sm) && m.value && m.key == series;
  });
  return found == run.measurements.end() ? nullptr : &*found;
}

// Returns the version of NCCL that the run's measurement in the series names.
Text nccl_version(const Run& run, const std::optional<SeriesKey>& series) {
  for (const Measurement& m : run.measurements) {
    const auto found = m.details.find("nccl_version");
    if (found == m.details.end() || m.key != series) continue;
    std::string text = found->second.text.substr(0, 64);
    std::erase(text, '"');
    return text;
  }
  return std::nullopt;
}

Text throttling(const Telemetry& sensors) {
  if (!sensors.throttle_reasons) return std::nullopt;
  return sensors.throttle_reasons->empty() ? "none" : join(*sensors.throttle_reasons, ", ");
}

Text ecc_mode(const Run& run, const Telemetry& sensors) {
  const std::optional<bool> is_on = run.device.ecc ? run.device.ecc : sensors.ecc_enabled;
  if (!is_on) return std::nullopt;
  return *is_on ? "on" : "off";
}

Text clock_pair(std::optional<int> sm_mhz, std::optional<int> memory_mhz) {
  if (!sm_mhz) return std::nullopt;
  return memory_mhz ? fmt::format("{}/{} MHz", *sm_mhz, *memory_mhz)
                    : fmt::format("{} MHz", *sm_mhz);
}

// Lists the application clocks in both readings, or else the SM's alone.
std::pair<Text, Text> application_clocks(const Telemetry& before, const Telemetry& after) {
  const ApplicationClocks was = before.application_clocks.value_or(ApplicationClocks());
  const ApplicationClocks is = after.application_clocks.value_or(ApplicationClocks());
  if (!was.memory_mhz || !is.memory_mhz)
    return {clock_pair(was.sm_mhz, {}), clock_pair(is.sm_mhz, {})};
  return {clock_pair(was.sm_mhz, was.memory_mhz), clock_pair(is.sm_mhz, is.memory_mhz)};
}

// Returns the loss of speed between two runs. It is taken to be large if there are no figures.
double loss_between(const Readings& was, const Readings& is,
                    const std::optional<SeriesKey>& series) {
  if (!series || !(was.figure > 0) || !(is.figure > 0)) return HUGE_VAL;
  const SpeedScale scale(*series);
  return scale.speed(was.figure.value_or(1)) - scale.speed(is.figure.value_or(1));
}

class CauseBuilder {
 public:
  void text(const Setting& setting, const Text& before, const Text& after) {
    if (!before || !after || before == after) return;
    cause_.changes.push_back({setting.what, *before, *after});
    words_.push_back(
        fmt::format("{} from {} to {}", setting.in_words, printable(*before), printable(*after)));
  }

  // Ignores a change of case, and a name that one of the runs does not know.
  void name(const Setting& setting, const std::string& before, const std::string& after) {
    if (before != kUnknownName && after != kUnknownName && lower(before) != lower(after))
      text(setting, before, after);
  }

  // Ignores a relative change within `tolerance`, since boost clocks wander by a step or two.
  void number(const Setting& setting, const char* unit, std::optional<double> before,
              std::optional<double> after, double tolerance = 0) {
    if (!before || !after || std::abs(*after - *before) <= tolerance * *before) return;
    text(setting, fmt::format("{:g}{}", *before, unit), fmt::format("{:g}{}", *after, unit));
  }

  // Lists the factors of a compute unit's rate that changed, and notes those that held.
  void rate_factors(const Measurement& before, const Measurement& after) {
    const bool uses_true_clock = has_true_clock(before) && has_true_clock(after);
    const RateFactors was = rate_factors_of(before, uses_true_clock);
    const RateFactors is = rate_factors_of(after, uses_true_clock);
    // A factor that accounts for under a fifth of the rate's change is not its cause.
    const double rate_change = std::abs((after.value.value_or(1) / before.value.value_or(1)) - 1);
    const double tolerance = std::clamp(rate_change / 5, 0.003, kClockTolerance);
    const auto factor = [&](const Setting& setting, const char* unit, auto member) {
      const std::size_t count = words_.size();
      number(setting, unit, four_digits(was.*member), four_digits(is.*member), tolerance);
      if (was.*member && is.*member && words_.size() == count) held_.emplace_back(setting.in_words);
    };
    factor(kSmClock, " MHz", &RateFactors::clock_mhz);
    factor({"work_per_cycle", "the work per cycle"}, "", &RateFactors::work_per_cycle);
    number({"sms", "the number of SMs that ran"}, "", was.sms, is.sms);
  }

  Cause finish() {
    cause_.text =
        words_.empty() ? "Nothing recorded changed." : "Changed: " + join(words_, "; ") + ".";
    if (!held_.empty()) cause_.text += " T" + join(held_, " and ").substr(1) + " held.";
    return cause_;
  }

 private:
  Cause cause_;
  std::vector<std::string> words_;
  std::vector<std::string> held_;  // Each begins with "the".
};

// Adds to a cause the readings of one run that are not as they should be.
class AbnormalReadings {
 public:
  explicit AbnormalReadings(Cause cause) : cause_(std::move(cause)) {}

  // Leaves out a setting that the cause already names.
  void text(const Setting& setting, const Text& normal, const Text& seen) {
    if (!normal || !seen || std::ranges::count(cause_.changes, setting.what, &Change::what) > 0)
      return;
    cause_.changes.push_back({setting.what, *normal, *seen});
    words_.push_back(fmt::format("{}, {} against {}", setting.in_words, printable(*seen), *normal));
  }

  // Lists a reading that is under that `share` of what it should be.
  void low(const Setting& setting, const char* unit, std::optional<double> normal,
           std::optional<double> seen, double share = 1, std::string_view suffix = "") {
    if (!normal || !seen || *seen <= 0 || *seen >= share * *normal) return;
    text(setting, fmt::format("{:g}{}{}", *normal, unit, suffix),
         fmt::format("{:g}{}", *seen, unit));
  }

  Cause finish() {
    if (!words_.empty()) cause_.text += " Not as it should be: " + join(words_, "; ") + ".";
    return cause_;
  }

 private:
  Cause cause_;
  std::vector<std::string> words_;
};

// A healthy card under load is often held at its power limit, so that reason is left out.
Text abnormal_throttling(const Telemetry& sensors) {
  std::vector<std::string> reasons = sensors.throttle_reasons.value_or(std::vector<std::string>());
  std::erase_if(reasons, [](const std::string& reason) {
    return !reason.starts_with("hw_") && reason != "sw_thermal";
  });
  return reasons.empty() ? std::nullopt : Text(join(reasons, ", "));
}

// Lists what holds down the card's own clocks.
void add_clock_limits(AbnormalReadings& abnormal, const Telemetry& seen, double loss_pct) {
  abnormal.low(kPowerLimit, " W", seen.default_power_limit_w, seen.power_limit_w, 0.99,
               kDefaultSuffix);
  const ApplicationClocks set = seen.application_clocks.value_or(ApplicationClocks());
  if ((set.sm_mhz && set.sm_mhz < set.default_sm_mhz) ||
      (set.memory_mhz && set.memory_mhz < set.default_memory_mhz)) {
    abnormal.text(kApplicationClocks, clock_pair(set.default_sm_mhz, set.default_memory_mhz),
                  clock_pair(set.sm_mhz, set.memory_mhz));
  }
  // A clock can be the cause only if its shortfall is at least half of the loss.
  const double share = 1 - (loss_pct / 200);
  abnormal.low(kSmClock, " MHz", seen.max_sm_clock_mhz, seen.sm_clock_mhz,
               std::min(share, kLowClockShare));
  abnormal.low(kMemoryClock, " MHz", seen.max_memory_clock_mhz, seen.memory_clock_mhz,
               std::min(share, 1 - kClockTolerance));
  const auto celsius = plausible_temperature(seen.temperature_c);
  const auto slowdown = plausible_temperature(seen.slowdown_temperature_c);
  if (celsius && slowdown && *celsius >= *slowdown - kSlowdownMarginC) {
    abnormal.text(kTemperature, fmt::format("under {:g} C", *slowdown - kSlowdownMarginC),
                  fmt::format("{:g} C", *celsius));
  }
}

Cause with_abnormal_readings(Cause cause, const Readings& readings, double loss_pct) {
  const Telemetry& seen = readings.sensors;
  AbnormalReadings abnormal(std::move(cause));
  if (readings.uses_link) {
    abnormal.low(kLinkWidth, " lanes", seen.max_pcie_width, seen.pcie_width);
    abnormal.low(kLinkGeneration, "", seen.max_pcie_generation, seen.pcie_generation);
  }
  abnormal.text(kThrottling, "none", abnormal_throttling(seen));
  // The SMs are idle during a transfer, so their clock says nothing about it.
  if (!readings.uses_link) add_clock_limits(abnormal, seen, loss_pct);
  return abnormal.finish();
}

}  // namespace

Cause cause_between(const Run* before, const Run& after, const std::optional<SeriesKey>& series,
                    const std::optional<Warming>& warming) {
  if (before == nullptr) return {"There is no earlier run to compare with."};
  const Readings earlier = readings_of(*before, series);
  const Readings later = readings_of(after, series);
  const Telemetry& was = earlier.sensors;
  const Telemetry& is = later.sensors;
  CauseBuilder changes;
  changes.text(kDriver, before->environment.driver, after.environment.driver);
  // NCCL's debug messages give the driver only by the newest CUDA that it supports.
  if (!before->environment.driver || !after.environment.driver)
    changes.text(kCudaDriver, before->environment.cuda_driver, after.environment.cuda_driver);
  changes.text(kNccl, nccl_version(*before, series), nccl_version(after, series));
  changes.text(kVbios, before->environment.vbios, after.environment.vbios);
  changes.name({"model", "the model"}, before->device.model, after.device.model);
  changes.name({"host", "the host"}, before->device.host, after.device.host);
  changes.text(kKernel, before->environment.os, after.environment.os);
  changes.number(kPowerLimit, " W", was.power_limit_w, is.power_limit_w);
  const auto [clocks_before, clocks_after] = application_clocks(was, is);
  changes.text(kApplicationClocks, clocks_before, clocks_after);
  const Warming heat = warming.value_or(
      Warming{plausible_temperature(was.temperature_c), plausible_temperature(is.temperature_c)});
  if (!later.uses_link && heat.explains(loss_between(earlier, later, series)))
    changes.number(kTemperature, " C", heat.before_c, heat.after_c);
  const Measurement* unit_before = unit_measurement(*before, series);
  const Measurement* unit_after = unit_measurement(after, series);
  if (unit_before != nullptr && unit_after != nullptr) {
    changes.rate_factors(*unit_before, *unit_after);
  } else {
    changes.number(kSmClock, " MHz", was.sm_clock_mhz, is.sm_clock_mhz, kClockTolerance);
  }
  changes.number(kMemoryClock, " MHz", was.memory_clock_mhz, is.memory_clock_mhz, 0.001);
  changes.text(kThrottling, throttling(was), throttling(is));
  changes.text(kEcc, ecc_mode(*before, was), ecc_mode(after, is));
  if (!later.stays_on_card) changes.number(kLinkWidth, " lanes", was.pcie_width, is.pcie_width);
  // An idle link drops to a lower generation, so the reading matters only during a transfer.
  if (later.uses_link) changes.number(kLinkGeneration, "", was.pcie_generation, is.pcie_generation);
  return changes.finish();
}

Cause cause_of_outlier(const Run* before, const Run& first, const SeriesKey& series,
                       double loss_pct) {
  Cause cause = with_abnormal_readings(cause_between(before, first, series),
                                       readings_of(first, series), loss_pct);
  const Measurement* unit = unit_measurement(first, series);
  if (before != nullptr || unit == nullptr) return cause;
  if (const Text words = explain_low_rate(*unit, loss_pct)) cause.text += " " + *words;
  return cause;
}

bool was_changed(const Change& change) {
  return change.what != kPowerLimit.what || !change.before.ends_with(kDefaultSuffix);
}

}  // namespace vecbench::analysis
