#include "server/analysis/urgency.h"

#include <algorithm>
#include <cmath>

#include "schema/model/finding.h"

namespace vecbench::analysis {
namespace {

bool is_lack_of_runs(const Reason& reason) {
  return reason.code == "stale" || reason.code == "not_measured";
}

bool is_of_kind(const Reason& reason, FindingKind kind) { return reason.code == name_of(kind); }

std::int64_t rank_of_health(HealthStatus health) {
  if (health == HealthStatus::failing) return 4;
  if (health == HealthStatus::warning) return 3;
  return health == HealthStatus::unknown ? 2 : 1;
}

}  // namespace

std::int64_t urgency_of(HealthStatus health, std::span<const Reason> reasons) {
  constexpr std::int64_t kWholeLoss = 10'000;  // In hundredths of a percent.
  bool is_fault = false;
  bool is_reported = false;
  double loss_pct = 0;
  for (const Reason& each : reasons) {
    is_fault = is_fault || is_of_kind(each, FindingKind::wrong_result) ||
               is_of_kind(each, FindingKind::device_fault);
    is_reported = is_reported || (each.finding_id && !each.change_pct);
    loss_pct = std::max(loss_pct, -each.change_pct.value_or(0));
  }
  std::int64_t urgency = rank_of_health(health);
  for (const bool counts : {!is_acknowledged(reasons), is_fault, is_reported})
    urgency = (2 * urgency) + static_cast<int>(counts);
  return (urgency * (kWholeLoss + 1)) + std::llround(100 * std::min(loss_pct, 100.0));
}

bool is_acknowledged(std::span<const Reason> reasons) {
  // Acknowledging the primary finding counts for its whole problem.
  return std::ranges::any_of(reasons, &Reason::acknowledged) &&
         std::ranges::all_of(reasons, [](const Reason& each) {
           return each.acknowledged || each.primary_id || is_lack_of_runs(each);
         });
}

bool needs_attention(const DeviceListing& device) {
  if (device.health == HealthStatus::healthy) return false;
  if (device.kind != DeviceKind::node || device.reasons.empty()) return true;
  // A node may never have a run that counts, and its other devices tell when its service is gone.
  const std::string& code = device.reasons.front().code;
  return code != "not_measured" && code != "no_heartbeat" && code != "stopped";
}

bool has_only_incidents(const DeviceListing& device) {
  const std::vector<Reason>& reasons = device.reasons;
  const bool is_silent = std::ranges::any_of(
      reasons, [](const Reason& each) { return is_of_kind(each, FindingKind::silent); });
  return device.health != HealthStatus::failing && !reasons.empty() &&
         std::ranges::all_of(reasons, [&](const Reason& each) {
           return each.incident_id || (is_silent && is_lack_of_runs(each));
         });
}

void lead_with_new_reason(std::vector<Reason>& reasons) {
  if (reasons.empty() || !(reasons.front().acknowledged || reasons.front().incident_id)) return;
  const auto found = std::ranges::find_if(reasons, [&](const Reason& each) {
    return !each.acknowledged && !each.incident_id && !each.primary_id && !is_lack_of_runs(each) &&
           each.health == reasons.front().health;
  });
  if (found != reasons.end()) std::rotate(reasons.begin(), found, found + 1);
}

}  // namespace vecbench::analysis
