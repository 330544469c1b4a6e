#include "server/analysis/advice.h"

#include <algorithm>
#include <array>
#include <set>

#include "schema/codec/short_form.h"
#include "server/analysis/cause.h"
#include "server/analysis/faults.h"
#include "server/analysis/gpu_count.h"
#include "server/analysis/slow_links.h"
#include "server/analysis/units.h"
#include "server/analysis/whole_node.h"

namespace vecbench::analysis {
namespace {

struct Advice {
  Action action = Action::retest;
  std::string text;  // If it is empty, the action's own sentence is used.
};

const Change* find_change(const Cause& cause, std::string_view what) {
  const auto found = std::ranges::find(cause.changes, what, &Change::what);
  return found == cause.changes.end() ? nullptr : &*found;
}

std::optional<Action> action_for(Trouble trouble) {
  if (trouble == Trouble::power) return Action::check_power;
  if (trouble == Trouble::heat) return Action::check_cooling;
  if (trouble == Trouble::pcie) return Action::reseat;
  if (trouble == Trouble::settings || trouble == Trouble::missing_sms)
    return Action::check_settings;
  return std::nullopt;
}

Advice advice_on_slow_link(const Finding& finding) {
  if (is_about_whole_node(finding)) {
    return {Action::reboot,
            "Check `nvidia-smi nvlink -s` and the fabric manager's log, then drain the node and "
            "reboot it. If the links stay slow, reseat their bridges and cards."};
  }
  return {Action::reseat,
          "Compare the card's links with the others' in `nvidia-smi nvlink -s` and `nvidia-smi "
          "-q`. Drain the node, power it off, and reseat the card and any bridge."};
}

Advice advice_on_slowdown(const Finding& finding, const Policy& policy) {
  if (const auto action = action_for(trouble_in(finding.cause))) return {*action};
  for (const Setting& setting : kFleetSettings) {
    if (find_change(finding.cause, setting.what) == nullptr) continue;
    return {Action::check_settings,
            std::string("Undo the change of ") + setting.in_words + ", or accept the new speed."};
  }
  if (is_about_whole_node(finding) && !is_slow_link(finding)) {
    return {Action::retest,
            "Measure it again while the node is idle. If the loss stays, look for the slow GPU or "
            "link with `vecbench check` and nvbandwidth."};
  }
  const Evidence& evidence = finding.evidence;
  const bool is_large = evidence.total_change_pct.value_or(0) <= -policy.failing_pct;
  if (!is_large || !evidence.confirmed || evidence.may_be_contention || !finding.affects_health)
    return {Action::retest,
            "Measure it again while the device is idle. If the loss stays, accept it or ask the "
            "vendor."};
  if (finding.series && finding.series->threads)
    return {Action::reboot, "Look for other work on the host. If there is none, reboot it."};
  if (is_slow_link(finding)) return advice_on_slow_link(finding);
  if (std::ranges::count(finding.affects, Component::link) > 0) return {Action::reseat};
  return {Action::reset_gpu,
          "Drain the GPU, reset it, and run `vecbench check`. If it stays slow, replace it."};
}

Advice advice_of_rule(const Rule& rule, Action action) {
  return {action, action == rule.settings.action ? rule.advice : ""};
}

Advice advice_on_degraded(Finding& finding, const Labels& labels, const Policy& policy) {
  const Rule* rule = find_rule(finding.evidence.rule.value_or(""));
  if (rule == nullptr) return {};
  finding.affects = rule->affects;
  const Action configured = settings_of(*rule, labels, policy).action;
  // A finding on readings comes with its action, which may depend on what was read.
  if (rule->judges_readings()) return advice_of_rule(*rule, finding.action.value_or(configured));
  // A soak may sag because of heat, or because of a power brake.
  const bool is_braked = rule->trouble == Trouble::heat && configured == rule->settings.action &&
                         trouble_in(finding.cause) == Trouble::power;
  return advice_of_rule(*rule, is_braked ? Action::check_power : configured);
}

Advice advice_on_failed_test(const Finding& finding) {
  if (is_about_whole_node(finding)) {
    return {Action::reboot,
            "Drain the node, reboot it, and run the failed test again. If it fails, look for the "
            "GPU with `vecbench check`, and then at the links and switches."};
  }
  return {Action::reset_gpu,
          "Drain the GPU, reset it, and run the failed test again. If it fails, replace the card."};
}

bool has_only_too_few_gpus(const Finding& finding) {
  return std::ranges::all_of(finding.evidence.events,
                             [](const FaultEvent& each) { return each.code == kTooFewGpusCode; });
}

// The most drastic action that any of the events calls for is the one to take.
Advice advice_on_fault(Finding& finding, const Labels& labels, const Policy& policy) {
  std::optional<Advice> chosen;
  std::set<Component> affected;
  finding.evidence.health = HealthStatus::warning;
  for (const FaultEvent& event : finding.evidence.events) {
    const Rule* rule = rule_of(event);
    Advice advice{Action::reset_gpu};
    HealthStatus health = HealthStatus::failing;
    if (rule != nullptr) {
      const RuleSettings settings = settings_of(*rule, labels, policy);
      advice = advice_of_rule(*rule, settings.action);
      health = settings.health;
      affected.insert(rule->affects.begin(), rule->affects.end());
    } else if (event.code == kMissingCode) {
      advice = {Action::reseat,
                "Power the node off and reseat the card. If it was removed on purpose, retire it."};
    } else if (event.code == kTooFewGpusCode) {
      advice = {Action::reboot, has_only_too_few_gpus(finding) ? kTooFewGpusAdvice : ""};
    } else if (event.code == name_of(ErrorCode::hardware_failure)) {
      advice = advice_on_failed_test(finding);
    }
    finding.evidence.health = std::max(finding.evidence.health, std::optional(health));
    if (!chosen || advice.action > chosen->action) chosen = advice;
  }
  finding.affects.assign(affected.begin(), affected.end());
  Advice advice = chosen.value_or(Advice{Action::reset_gpu});
  if (advice.text.empty()) advice.text = advice_for(advice.action);
  if (advice.action != Action::replace) advice.text += " Afterwards, resolve this finding.";
  return advice;
}

Advice advice_on_wrong_result(const Finding& finding) {
  if (is_about_whole_node(finding)) {
    return {
        Action::retest,
        "Drain every node that took part, and run `vecbench check --also scan,soak` on each. If "
        "that finds no GPU, repeat the failed test on halves of the group."};
  }
  if (finding.evidence.runs > 1) return {Action::replace};
  return {Action::retest,
          "Drain the node, and run `vecbench check --also scan,soak`. If a result is wrong again, "
          "replace the device."};
}

}  // namespace

std::string advice_for(Action action) {
  switch (action) {
    case Action::retest:
      return "Run `vecbench check` on the node while the device is idle.";
    case Action::check_cooling:
      return "Check the fans, the airflow and the heat sink, and then run a soak.";
    case Action::check_power:
      return "Check the power supplies, the card's power cables and the BMC's log.";
    case Action::check_settings:
      return "Compare the driver, power limit and clocks with those of a healthy node.";
    case Action::reseat:
      return "Drain the node, power it off, and reseat the card and its riser.";
    case Action::reset_gpu:
      return "Drain the GPU, reset it with `nvidia-smi --gpu-reset`, and run `vecbench check`.";
    case Action::reboot:
      return "Drain the node, reboot it, and run `vecbench check`.";
    case Action::replace:
      break;
  }
  return "Take the card out of service, and send `vecbench evidence` with the warranty claim.";
}

std::optional<Component> component_of(const SeriesKey& key) {
  constexpr auto kMemoryBenchmarks = std::to_array<std::string_view>(
      {"add", "copy", "mul", "scale", "triad", "dot", "read", "write", "soak", "scan"});
  constexpr auto kLinkBenchmarks =
      std::to_array<std::string_view>({"h2d", "d2h", "host_bidirectional", "peer_write"});
  if (is_compute_unit(key) || key.unit == "TFLOP/s" || key.unit == "TOP/s")
    return Component::compute;
  if (std::ranges::count(kMemoryBenchmarks, key.benchmark) > 0) return Component::memory;
  if (std::ranges::count(kLinkBenchmarks, key.benchmark) > 0) return Component::link;
  if (key.tool == "nvbandwidth" && !key.benchmark.starts_with("device_local"))
    return Component::link;
  const bool is_transfer = short_form_traits(key).depends_on_host && key.benchmark != "launch";
  return is_transfer ? std::optional(Component::link) : std::nullopt;
}

std::vector<Component> parts_with_wrong_results(const Run& run) {
  std::set<Component> parts;
  for (const Measurement& m : run.measurements) {
    if (const auto part = m.is_wrong() ? component_of(m.key) : std::nullopt) parts.insert(*part);
  }
  return {parts.begin(), parts.end()};
}

Trouble trouble_in(const Cause& cause) {
  const Change* throttling = find_change(cause, "throttling");
  const auto is_throttled_by = [&](std::string_view reason) {
    return throttling != nullptr && throttling->after.find(reason) != std::string::npos;
  };
  const auto has = [&](std::string_view what) { return find_change(cause, what) != nullptr; };
  if (is_throttled_by("hw_power_brake")) return Trouble::power;
  if (is_throttled_by("thermal")) return Trouble::heat;
  if (is_throttled_by("hw_slowdown")) return Trouble::power;
  if (has("pcie_width") || has("pcie_generation")) return Trouble::pcie;
  if (has("sms")) return Trouble::missing_sms;
  if (has(kPowerLimit.what) || has("application_clocks") || is_throttled_by("applications_clocks"))
    return Trouble::settings;
  if (has("temperature")) return Trouble::heat;
  return has("memory_clock") ? Trouble::settings : Trouble::other;
}

void advise(Finding& finding, const Labels& labels, const Policy& policy) {
  // Only the runs can say which parts gave a wrong result, so that finding comes with them.
  if (finding.kind != FindingKind::wrong_result) finding.affects.clear();
  Advice advice;
  if (is_slowdown(finding.kind)) {
    if (const auto part = component_of(finding.series.value_or(SeriesKey())))
      finding.affects = {*part};
    advice = advice_on_slowdown(finding, policy);
    // An outlier of a rule takes the rule's action, unless its cause points to a better one.
    if (const Rule* rule = find_rule(finding.evidence.rule.value_or(""))) {
      const Action configured = settings_of(*rule, labels, policy).action;
      if (advice.action == Action::retest || configured != rule->settings.action)
        advice = advice_of_rule(*rule, configured);
    }
  } else if (finding.kind == FindingKind::degraded) {
    advice = advice_on_degraded(finding, labels, policy);
  } else if (finding.kind == FindingKind::device_fault) {
    advice = advice_on_fault(finding, labels, policy);
  } else if (finding.kind == FindingKind::wrong_result) {
    advice = advice_on_wrong_result(finding);
  } else {
    advice = {Action::reboot,
              "Check that the node is up and that its service runs. If it hangs, reboot it."};
  }
  finding.action = advice.action;
  finding.advice = advice.text.empty() ? advice_for(advice.action) : advice.text;
}

void withdraw_advice(Finding& finding) {
  const std::optional<HealthStatus> health = finding.evidence.health;
  advise(finding, {}, {});
  finding.evidence.health = health;
  finding.action.reset();
  finding.advice.reset();
}

}  // namespace vecbench::analysis
