#include "server/analysis/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "schema/util/enum_names.h"
#include "server/analysis/advice.h"
#include "server/analysis/speed.h"
#include "server/analysis/units.h"

namespace vecbench::analysis {
namespace {

constexpr const char* kSharedWords = " Many devices share it.";

// Says why a slowdown is only a warning whatever its size, or returns null if it is not in doubt.
const char* doubt_about(const OpenFinding& finding, const DeviceHealth& result,
                        const Policy& policy) {
  // A series that is no longer run can never recover, and must not outweigh those that are.
  if (result.measured_at.value_or(Timestamp()) - finding.last_seen_at > policy.stale_after)
    return " Newer runs have not measured this.";
  if (!finding.confirmed) return " It is not confirmed yet.";
  if (finding.may_be_contention) return " Other work may be the cause.";
  return finding.is_shared ? kSharedWords : nullptr;
}

void add_reason(DeviceHealth& result, HealthStatus health, Reason reason) {
  reason.health = health;
  const bool is_worst = health > result.health;
  result.health = std::max(result.health, health);
  result.reasons.insert(is_worst ? result.reasons.begin() : result.reasons.end(),
                        std::move(reason));
}

Reason reason_for(const OpenFinding& finding) {
  return {.code = std::string(name_of(finding.kind)),
          .text = finding.text,
          .finding_id = finding.id,
          .change_pct = finding.signature.change_pct,
          .acknowledged = finding.acknowledged,
          .incident_id = finding.incident_id,
          .compute_unit = finding.compute_unit,
          .action = finding.action,
          .advice = finding.advice,
          .affects = finding.affects,
          .primary_id = finding.primary_id};
}

Reason with_retest(Reason reason) {
  reason.action = Action::retest;
  reason.advice = advice_for(Action::retest);
  return reason;
}

Reason staleness_since(std::optional<Timestamp> measured_at) {
  if (!measured_at) return {"not_measured", "It has no run that counts."};
  return {"stale",
          fmt::format("The last run that counts was at {}.", format_time_to_second(*measured_at))};
}

Reason lack_of_runs(std::optional<Timestamp> measured_at, bool is_node) {
  Reason reason = with_retest(staleness_since(measured_at));
  if (is_node)
    reason.advice = "Run its command with `vecbench check --also NAME`, or import newer results.";
  return reason;
}

Reason overdue_reason(const OverdueHeartbeat& overdue) {
  const std::string since = format_time_to_second(overdue.since);
  if (overdue.was_stopped) return {"stopped", fmt::format("Its service was stopped at {}.", since)};
  return {"no_heartbeat", fmt::format("No heartbeat since {}.", since)};
}

void add_finding(DeviceHealth& result, const OpenFinding& finding, const Policy& policy) {
  Reason reason = reason_for(finding);
  bool fails = finding.health != HealthStatus::warning;
  if (is_slowdown(finding.kind)) {
    const char* doubt = doubt_about(finding, result, policy);
    if (doubt != nullptr) reason.text += doubt;
    fails = doubt == nullptr && (finding.health == HealthStatus::failing ||
                                 reason.change_pct.value_or(0) <= -policy.failing_pct);
    if (!finding.confirmed && finding.last_seen_at == result.measured_at) result.unsettled = true;
  } else if (finding.kind == FindingKind::degraded) {
    if (finding.is_shared) reason.text += kSharedWords;
    fails = !finding.is_shared && (finding.health == HealthStatus::failing ||
                                   reason.change_pct.value_or(0) <= -policy.failing_pct);
    if (finding.recovering) result.unsettled = true;
  }
  add_reason(result, fails ? HealthStatus::failing : HealthStatus::warning, std::move(reason));
}

void add_unconfirmed(DeviceHealth& result, const HealthEvidence& evidence) {
  for (const std::string& symptom : evidence.unconfirmed_symptoms) {
    result.unsettled = true;
    add_reason(result, HealthStatus::warning,
               with_retest({"unconfirmed", symptom + " It is not confirmed yet."}));
  }
  for (const UnconfirmedChange& change : evidence.unconfirmed_changes) {
    result.unsettled = true;
    Reason reason{
        .code = "unconfirmed",
        .text = fmt::format("{} moved by {:+.1f}% in the last run, which is not confirmed yet.",
                            describe(change.series), change.change_pct),
        .change_pct = change.change_pct,
        .compute_unit = own_unit_name(change.series)};
    if (const auto part = component_of(change.series)) reason.affects = {*part};
    add_reason(result, HealthStatus::warning, with_retest(std::move(reason)));
  }
}

// Runs that never arrive may show anything, so the device is not known to be healthy. An old one
// stops counting as any other run does, unless its node still has a fault open for it.
void add_refused_runs(DeviceHealth& result, const RefusedRuns& refused, Timestamp now,
                      const Policy& policy) {
  if (!refused.shows_fault && now - refused.newest_at > policy.stale_after) return;
  const char* fault = refused.shows_fault ? ", with a wrong result or a fault among them" : "";
  add_reason(result, refused.shows_fault ? HealthStatus::failing : HealthStatus::warning,
             {.code = kRunsRefusedCode,
              .text = fmt::format("Its node cannot deliver {} of its runs{}. {}", refused.count,
                                  fault, refused.reason),
              .action = Action::check_settings,
              .advice = "Run `vecbench findings` on the node to see what those runs show, and "
                        "remove the cause of the error."});
}

// Moves the gravest reason to the front. Among equally grave ones, that is what the hardware
// reports before a slowdown, and then the one with the most drastic action.
void choose_action(DeviceHealth& result) {
  if (result.reasons.empty()) return;
  const auto gravest = std::ranges::max_element(result.reasons, {}, [&](const Reason& each) {
    const bool is_slowdown =
        each.code == name_of(FindingKind::regression) || each.code == name_of(FindingKind::outlier);
    return std::tuple(each.health == result.health, each.finding_id.has_value(), !is_slowdown,
                      each.action, !each.primary_id);
  });
  std::rotate(result.reasons.begin(), gravest, gravest + 1);
  result.action = result.reasons.front().action;
  result.advice = result.reasons.front().advice;
}

}  // namespace

std::string summary_with_cause(const Finding& finding) {
  return finding.cause.changes.empty() || reading_rule_of(finding) != nullptr
             ? finding.summary
             : finding.summary + " " + finding.cause.text;
}

DeviceHealth health_of(const HealthEvidence& evidence, Timestamp now, const Policy& policy) {
  DeviceHealth result{.health = HealthStatus::healthy, .measured_at = evidence.measured_at};
  const OpenFinding* silence = nullptr;
  for (const OpenFinding& finding : evidence.findings) {
    if (!finding.affects_health) continue;
    if (finding.kind == FindingKind::silent) {
      silence = &finding;
    } else {
      add_finding(result, finding, policy);
    }
  }

  if (evidence.retest) add_reason(result, HealthStatus::unknown, *evidence.retest);

  const auto passed_at = std::max(evidence.measured_at, evidence.command_passed_at);
  if (passed_at) result.age = std::max<Seconds>(now - *passed_at, Seconds::zero());
  const bool is_stale = !result.age || *result.age > policy.stale_after;
  if (is_stale || silence != nullptr || evidence.overdue) {
    // Neither age nor silence closes a finding, so they do not hide one either.
    if (result.reasons.empty()) result.health = HealthStatus::unknown;
    if (silence != nullptr) result.reasons.push_back(reason_for(*silence));
    if (silence == nullptr && evidence.overdue)
      result.reasons.push_back(overdue_reason(*evidence.overdue));
    if (is_stale) result.reasons.push_back(lack_of_runs(passed_at, evidence.is_node));
  } else if (now - evidence.measured_at.value_or(now) <= policy.stale_after) {
    add_unconfirmed(result, evidence);
  }
  if (evidence.refused_runs) add_refused_runs(result, *evidence.refused_runs, now, policy);
  choose_action(result);
  return result;
}

std::array<WidespreadLimit, 2> widespread_limits(int hosts, const Policy& policy) {
  // Where there are no heartbeats, scheduled runs take a while to reach every host.
  return {WidespreadLimit{policy.incident_window, kMinDevicesInCommon},
          WidespreadLimit{std::chrono::days(1), std::max(kMinDevicesInCommon, (hosts + 2) / 3)}};
}

std::set<std::string> widespread_findings(std::span<const Onset> onsets, WidespreadLimit limit) {
  std::set<std::string> shared;
  std::map<std::string_view, int> in_window;
  std::size_t first = 0;
  std::size_t added = 0;
  for (std::size_t last = 0; last < onsets.size(); ++last) {
    ++in_window[onsets[last].host];
    for (; onsets[last].at - onsets[first].at > limit.window; ++first) {
      if (--in_window[onsets[first].host] == 0) in_window.erase(onsets[first].host);
    }
    if (std::ssize(in_window) < limit.hosts) continue;
    for (added = std::max(added, first); added <= last; ++added)
      shared.insert(onsets[added].finding_id);
  }
  return shared;
}

bool is_widespread(int devices, int slow, int slow_after_same_upgrade) {
  // A fifth of a fleet may be sick, each card for a reason of its own.
  return (slow >= kMinDevicesInCommon && 3 * slow >= devices) ||
         slow_after_same_upgrade >= kMinDevicesInCommon;
}

}  // namespace vecbench::analysis
