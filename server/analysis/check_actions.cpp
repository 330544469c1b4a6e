#include "server/analysis/check_actions.h"

#include <algorithm>

#include "server/analysis/advice.h"
#include "server/analysis/gpu_count.h"

namespace vecbench::analysis {
namespace {

struct CheckAction {
  std::string_view code;
  Action action;
  std::string_view advice;
};

constexpr std::string_view kAllowMoreTime = "Run `vecbench check` again with a longer --deadline.";
constexpr std::string_view kMakeVisible =
    "Check that `nvidia-smi` lists the device, and that CUDA_VISIBLE_DEVICES does not hide it.";

// Any other reason, such as a GPU that was in use, asks for a plain retest.
constexpr auto kCheckActions = std::to_array<CheckAction>({
    {"deadline", Action::retest, kAllowMoreTime},
    {"not_tested", Action::retest, kAllowMoreTime},
    {"missing", Action::reboot, "Drain the node and reboot it. If a GPU stays missing, reseat it."},
    {"no_device", Action::check_settings, kMakeVisible},
    {"device_unavailable", Action::check_settings, kMakeVisible},
    {"not_visible", Action::check_settings,
     "Check each MIG slice by itself, with its UUID in CUDA_VISIBLE_DEVICES."},
    {"undelivered", Action::retest, "Run `vecbench check` again when the hub takes its results."},
    {"error", Action::retest, "Fix that error, and run `vecbench check` again."},
});

// Gives the whole the action of the first of its parts that has the same health, unless it has one.
void take_action(auto& whole, const auto& parts) {
  if (whole.action || whole.health == HealthStatus::healthy) return;
  const auto part = std::ranges::find_if(
      parts, [&](const auto& each) { return each.action && each.health == whole.health; });
  if (part == parts.end()) return;
  whole.action = part->action;
  whole.advice = part->advice;
}

// A verdict can lack a reason as grave as itself, such as a report without devices.
void default_to_retest(auto& whole) {
  if (whole.action || whole.health == HealthStatus::healthy) return;
  whole.action = Action::retest;
  whole.advice = advice_for(Action::retest);
}

}  // namespace

void add_missing_action(Reason& reason) {
  if (reason.action || reason.health == HealthStatus::healthy) return;
  const auto* const row = std::ranges::find(kCheckActions, reason.code, &CheckAction::code);
  const bool is_listed = row != kCheckActions.end();
  reason.action = is_listed ? row->action : Action::retest;
  reason.advice = is_listed ? std::string(row->advice) : advice_for(Action::retest);
}

bool counts_in_check_of_host(const Reason& reason) {
  return reason.finding_id && reason.code != name_of(FindingKind::silent) &&
         (reason.health == HealthStatus::failing || reason.health == HealthStatus::warning) &&
         !reason.advice.value_or("").starts_with(kTooFewGpusAdvice);
}

void add_actions(CheckReport& report) {
  for (CheckedDevice& device : report.devices) {
    std::ranges::for_each(device.reasons, add_missing_action);
    take_action(device, device.reasons);
    default_to_retest(device);
  }
  std::ranges::for_each(report.reasons, add_missing_action);
  take_action(report, report.devices);
  take_action(report, report.reasons);
  default_to_retest(report);
}

}  // namespace vecbench::analysis
