#include "server/analysis/run_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "schema/util/enum_names.h"
#include "server/analysis/degradation_rules.h"
#include "server/analysis/faults.h"

namespace vecbench::analysis {
namespace {

Rating highest_rating(const auto& items) {
  Rating rating = Rating::cant_tell;
  for (const auto& each : items) rating = std::max(rating, each.rating);
  return rating;
}

// What a rule found is only a warning if the rule's last finding was accepted.
RunCheck symptom_check(const RunContext& context, const std::string& rule, bool is_grave,
                       const std::string& text) {
  const Timestamp end = context.run.finished_at.value_or(context.run.started_at);
  for (const Finding& each : std::views::reverse(context.findings)) {
    if (each.evidence.rule != rule || each.first_seen_at > end) continue;
    if (each.state != FindingState::accepted) break;
    return {rule, Rating::warning, text + " That was accepted."};
  }
  return {rule, is_grave ? Rating::bad : Rating::warning, text};
}

std::string clean_words(const DegradationRule& rule, const Symptom& under_threshold) {
  if (&rule == &kScanRule) return "The scan found no slow region.";
  return fmt::format("The {} held in the soak: {:+.1f}%.",
                     &rule == &kSoakComputeRule ? "arithmetic rate" : "bandwidth",
                     0 - under_threshold.loss_pct.value_or(0));
}

std::optional<RunCheck> check_degradation(const RunContext& context, const DegradationRule& rule) {
  const RuleSettings settings =
      settings_of(rule, context.device.kind, context.labels, context.policy);
  std::vector<Observation> seen = observations_in(context.run, 0, rule);
  if (!settings.enabled || seen.empty()) return std::nullopt;
  const std::optional<Symptom> first = seen.front().symptom;
  apply_threshold(seen, settings.threshold.value_or(0));
  std::vector<ScopeState> scopes;
  bool is_grave = settings.health == HealthStatus::failing;
  for (const Observation& each : seen) {
    if (!each.symptom) continue;
    scopes.push_back({each.scope, *each.symptom});
    if ((each.symptom->can_fail || rule.suite != nullptr) &&
        each.symptom->loss_pct >= context.policy.failing_pct)
      is_grave = true;
  }
  if (!scopes.empty()) return symptom_check(context, rule.name, is_grave, rule.summarise(scopes));
  // A soak or a scan is compared with itself, so a clean one is evidence. SMs that agree are
  // none, since they may all be slow.
  if (rule.suite == nullptr || !first) return std::nullopt;
  return RunCheck{rule.name, Rating::good, clean_words(rule, *first)};
}

// Applies the rules that need no other reading. One that waits for more readings is a warning here,
// unless a healthy card shows its symptom now and then.
void add_reading_checks(const RunContext& context, const Reading& reading,
                        std::vector<RunCheck>& checks) {
  const GpuSettings no_history;
  for (const Rule& rule : rules()) {
    if (!rule.judges_readings()) continue;
    const RuleSettings settings = settings_of(rule, context.labels, context.policy);
    if (!settings.enabled) continue;
    const auto symptom =
        check_reading(rule, settings, {context.device, reading, nullptr, no_history, {}}).symptom;
    if (!symptom) continue;
    const bool is_confirmed = symptom->readings_needed <= 1;
    if (!is_confirmed && symptom->may_be_momentary) continue;
    const bool is_grave =
        is_confirmed && !symptom->is_mild && settings.health == HealthStatus::failing;
    checks.push_back(symptom_check(context, rule.name, is_grave, symptom->summary));
  }
}

std::vector<RunCheck> whole_run_checks(const RunContext& context,
                                       const std::optional<Reading>& reading) {
  std::vector<RunCheck> checks;
  for (Fault& fault : faults_in(context.run)) {
    const Rule* rule = rule_of({.code = fault.code, .detail = fault.detail});
    if (rule == nullptr || settings_of(*rule, context.labels, context.policy).enabled)
      checks.push_back({std::move(fault.code), Rating::bad, std::move(fault.detail)});
  }
  for (const DegradationRule* rule : kDegradationRules) {
    if (auto check = check_degradation(context, *rule)) checks.push_back(std::move(*check));
  }
  if (reading) add_reading_checks(context, *reading, checks);
  return checks;
}

// A healthy card draws all the power that it may under a heavy load, and then lowers its clock.
std::optional<RunCheck> check_power_cap(const Reading& reading) {
  if (!reading.is_throttled_by("sw_power_cap")) return std::nullopt;
  const Telemetry& sensors = reading.telemetry;
  if (sensors.power_limit_w && sensors.power_limit_w < sensors.default_power_limit_w) {
    return RunCheck{"low_power_cap", Rating::cant_tell,
                    fmt::format("The card ran at its power limit, which is set to {:g} W. The "
                                "default is {:g} W.",
                                *sensors.power_limit_w, sensors.default_power_limit_w.value_or(0))};
  }
  return RunCheck{"power_cap", Rating::good,
                  "The card ran at its power limit, which is normal under a heavy load."};
}

// Returns the finding's rating of the run, or nothing if the run is no part of it.
std::optional<Rating> part_in(const Finding& finding, const Run& run, const RunVerdict& verdict) {
  const auto is_shown_by = [&](const RunCheck& check) {
    return check.rating >= Rating::warning &&
           (check.code == finding.evidence.rule || check.code == name_of(finding.kind) ||
            std::ranges::count(finding.evidence.events, check.code, &FaultEvent::code) > 0);
  };
  const auto is_slow_in = [&](const MeasurementVerdict& each) {
    return each.rating >= Rating::warning && each.series_id == finding.series_id;
  };
  const bool is_named = finding.first_run_id == run.id || finding.last_run_id == run.id ||
                        std::ranges::any_of(finding.evidence.events,
                                            [&](const auto& e) { return e.run_id == run.id; });
  const bool is_shown = std::ranges::any_of(verdict.checks, is_shown_by) ||
                        std::ranges::any_of(verdict.measurements, is_slow_in);
  if (!is_named && !(is_shown && is_during(run, finding))) return std::nullopt;
  return is_fault(finding.kind) ? Rating::bad : Rating::warning;
}

// Returns the sentence behind a rating of `warning` or `bad`. The largest loss stands for the rest.
std::string gravest_words(const Run& run, const RunVerdict& verdict) {
  const auto whole = std::ranges::find(verdict.checks, verdict.rating, &RunCheck::rating);
  if (whole != verdict.checks.end()) return whole->text;
  std::string words = verdict.findings.empty() ? "" : verdict.findings.back().summary;
  double lowest = 0;
  for (std::size_t i = 0; i < verdict.measurements.size(); ++i) {
    for (const RunCheck& check : verdict.measurements[i].checks) {
      if (check.rating != verdict.rating || check.change_pct.value_or(0) >= lowest) continue;
      lowest = check.change_pct.value_or(0);
      words = fmt::format("{} is {}", describe(run.measurements[i].key), check.text);
    }
  }
  return words;
}

std::string summary_of_run(const Run& run, const RunVerdict& verdict) {
  if (verdict.rating >= Rating::warning) return gravest_words(run, verdict);
  if (run.error) return "The run was cut short. Nothing is wrong in what it did measure.";
  if (run.contended == true) return "Another process used the device, so the run is not judged.";
  const auto all = std::ranges::count_if(
      verdict.measurements, [](const auto& each) { return each.series_id.has_value(); });
  const auto good =
      std::ranges::count(verdict.measurements, Rating::good, &MeasurementVerdict::rating);
  if (good == 0) {
    return verdict.rating == Rating::good
               ? "It passed its own checks, but there is too little evidence to judge its speed."
               : "There is too little evidence to judge its speed.";
  }
  if (good == all)
    return all == 1 ? "Its figure is as it should be." : "Its figures are as they should be.";
  return fmt::format("{} of its {} figures could be judged, and none of them is slow.", good, all);
}

}  // namespace

RunVerdict judge_run(const RunContext& context,
                     std::span<const std::optional<SeriesEvidence>> series) {
  const Run& run = context.run;
  RunVerdict verdict{.run_id = run.id};
  for (std::size_t i = 0; i < series.size(); ++i) {
    MeasurementVerdict& each = verdict.measurements.emplace_back();
    const std::optional<SeriesEvidence>& own = series[i];
    if (!own) continue;
    each.series_id = own->id;
    each.checks = check_figure(context, run.measurements[i], *own);
    each.rating = run.measurements[i].is_wrong() ? Rating::bad : highest_rating(each.checks);
  }
  if (run.excluded) {
    verdict.summary = "The run is excluded, so it is not judged.";
    return verdict;
  }
  const std::optional<Reading> reading = reading_of(run);
  verdict.checks = whole_run_checks(context, reading);
  verdict.rating = std::max(highest_rating(verdict.checks), highest_rating(verdict.measurements));
  for (const Finding& finding : context.findings) {
    const std::optional<Rating> rating = part_in(finding, run, verdict);
    if (!rating) continue;
    verdict.findings.push_back(finding);
    verdict.rating = std::max(verdict.rating, *rating);
  }
  if (verdict.rating == Rating::good && run.error) verdict.rating = Rating::cant_tell;
  // In a slow run the power limit may be the cause, so it is not called normal there.
  if (auto cap = reading ? check_power_cap(*reading) : std::nullopt;
      cap && (cap->rating != Rating::good || verdict.rating < Rating::warning))
    verdict.checks.push_back(std::move(*cap));
  verdict.summary = summary_of_run(run, verdict);
  return verdict;
}

}  // namespace vecbench::analysis
