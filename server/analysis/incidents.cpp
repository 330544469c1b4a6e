#include "server/analysis/incidents.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "schema/util/hostlist_summary.h"
#include "schema/util/quantile.h"
#include "schema/util/text.h"
#include "server/analysis/cause.h"
#include "server/analysis/rules.h"

namespace vecbench::analysis {
namespace {

// It takes kMinDevicesInCommon of these devices to move their median.
constexpr int kRecentDevices = (2 * kMinDevicesInCommon) - 1;
constexpr double kRejoinShare = 0.8;

std::string summary_of_silence(const std::vector<IncidentMember>& devices) {
  std::unordered_set<std::string_view> hosts;
  for (const IncidentMember& device : devices) hosts.insert(device.host);
  return fmt::format("{} devices stopped sending heartbeats together. They are on {}.",
                     devices.size(), printable(summarize_hosts(hosts)));
}

std::string summary_of(const CommonCause& common_cause, const Incident& incident) {
  const Rule* rule = find_rule(common_cause.what);
  if (rule != nullptr && incident.kind == FindingKind::degraded) {
    return fmt::format(
        "{} devices {} {}.", incident.device_count, rule->incident_words,
        common_cause.is_by_time() ? "at the same time" : "to " + printable(common_cause.after));
  }
  const auto* change = std::ranges::find(kFleetSettings, common_cause.what, &Setting::what);
  return fmt::format(
      "{} devices became slower, by a median of {:.1f}%, after {} changed to {}.{}",
      incident.device_count, -incident.change_pct.value_or(0),
      change != kFleetSettings.end() ? change->in_words : common_cause.what,
      printable(common_cause.after),
      common_cause.affects_health ? "" : " This does not count toward their health.");
}

}  // namespace

FindingKind CommonCause::kind() const {
  if (is_silence()) return FindingKind::silent;
  return after.empty() && find_rule(what) != nullptr ? FindingKind::degraded
                                                     : FindingKind::regression;
}

std::optional<CommonCause> common_cause_of(const Finding& finding) {
  // A new power limit and the slowdowns that follow it make one incident, not two.
  const bool is_new_limit = finding.evidence.rule == kPowerLimit.what;
  if (finding.kind == FindingKind::degraded && !is_new_limit)
    return CommonCause{finding.evidence.rule.value_or("")};
  if (finding.kind == FindingKind::silent) return CommonCause{"silent"};
  if (!is_slowdown(finding.kind) && !is_new_limit) return std::nullopt;
  for (const auto& [what, in_words] : kFleetSettings) {
    const auto change = std::ranges::find(finding.cause.changes, what, &Change::what);
    if (change != finding.cause.changes.end() && was_changed(*change))
      return CommonCause{change->what, change->after, finding.affects_health};
  }
  return std::nullopt;
}

FindingState overall_state(FindingState a, FindingState b) {
  for (const FindingState state :
       {FindingState::open, FindingState::acknowledged, FindingState::accepted}) {
    if (a == state || b == state) return state;
  }
  return FindingState::resolved;
}

bool is_more_serious(const IncidentMember& a, const IncidentMember& b) {
  if (is_open(a.state) != is_open(b.state)) return is_open(a.state);
  const double a_change = a.change_pct.value_or(0);
  const double b_change = b.change_pct.value_or(0);
  if (a_change != b_change) return a_change < b_change;
  return std::tie(a.host, a.device_id) < std::tie(b.host, b.device_id);
}

Incident incident_from(const CommonCause& common_cause, std::vector<IncidentMember> devices,
                       FindingState state, std::size_t most_listed) {
  Incident incident{
      .kind = common_cause.kind(), .state = state, .affects_health = common_cause.affects_health};
  if (!common_cause.is_silence()) incident.what = common_cause.what;
  if (!common_cause.is_by_time()) incident.after = common_cause.after;
  std::vector<double> changes;
  for (const IncidentMember& device : devices) {
    ++incident.device_count;
    if (is_open(device.state)) ++incident.open_count;
    if (device.change_pct) changes.push_back(*device.change_pct);
  }
  if (!changes.empty()) incident.change_pct = median(changes);
  if (changes.empty() && common_cause.what == kPowerLimit.what)
    incident.kind = FindingKind::degraded;
  incident.summary =
      common_cause.is_silence() ? summary_of_silence(devices) : summary_of(common_cause, incident);
  const auto end =
      devices.begin() + static_cast<std::ptrdiff_t>(std::min(most_listed, devices.size()));
  std::ranges::partial_sort(devices, end, is_more_serious);
  incident.devices.assign(std::move_iterator(devices.begin()), std::move_iterator(end));
  return incident;
}

LossLimits loss_limits(std::vector<DeviceLoss> losses, const Policy& policy) {
  // A device that shows only a new power limit has no slowdown to compare with yet.
  std::erase_if(losses, [](const DeviceLoss& each) { return each.change_pct == 0; });
  // The others' last runs count at once. Otherwise the first device to confirm a further drop of
  // the whole incident would seem to be alone in it.
  const auto limit_among = [&](Timestamp measured_since) {
    std::vector<double> changes;
    for (const DeviceLoss& each : losses) {
      if (each.measured_at >= measured_since) changes.push_back(each.latest_pct);
    }
    return std::min(-policy.failing_pct, changes.empty() ? 0 : 2 * median(changes));
  };
  const double overall = limit_among(Timestamp::min());
  LossLimits limits{overall, overall, kRejoinShare * overall};
  if (std::ssize(losses) <= kRecentDevices) return limits;
  // Most devices may be too busy to be measured, so those measured last can show the trend alone.
  std::ranges::sort(losses, std::greater(), &DeviceLoss::measured_at);
  // Devices that were measured at the same time count together or not at all.
  auto count = static_cast<std::size_t>(kRecentDevices);
  while (count > kMinDevicesInCommon && losses[count - 1].measured_at == losses[count].measured_at)
    --count;
  limits.leave_pct = std::min(overall, limit_among(losses[count - 1].measured_at));
  return limits;
}

bool has_worsened_unseen(const DeviceLoss& loss, double seen_pct, double join_pct) {
  return loss.latest_pct <= join_pct && loss.latest_pct < seen_pct;
}

}  // namespace vecbench::analysis
