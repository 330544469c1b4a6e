#include "server/analysis/acceptance.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "schema/util/enum_names.h"
#include "server/analysis/advice.h"
#include "server/analysis/check_actions.h"
#include "server/analysis/description.h"
#include "server/analysis/gpu_count.h"
#include "server/analysis/reason_text.h"
#include "server/analysis/test_coverage.h"

namespace vecbench::analysis {
namespace {

Reason acceptance_reason(const char* code, HealthStatus health, std::string text, Action action,
                         std::string advice) {
  return {.code = code,
          .text = std::move(text),
          .health = health,
          .action = action,
          .advice = std::move(advice)};
}

bool is_gpu_in_service(const DeviceRecord& record) {
  return record.device.kind == DeviceKind::gpu && !record.retired;
}

// A CPU beside GPUs, or a `node` device beside either, holds up no delivery by lacking recent runs.
bool counts_toward_node(const AcceptanceDevice& device, bool is_beside_others) {
  if (device.retired) return false;
  return device.device.kind == DeviceKind::gpu || !is_beside_others ||
         device.verdict.health != HealthStatus::unknown || has_finding(device.verdict);
}

void add_count_reasons(AcceptanceNode& node, std::span<const DeviceRecord> on_host, int selected,
                       std::optional<int> expected) {
  const bool has_slices = std::ranges::any_of(
      on_host, [](const auto& each) { return is_gpu_in_service(each) && is_slice(each.device); });
  if (auto reason = too_few_gpus(expected.value_or(0), node.gpus, has_slices)) {
    add_missing_action(*reason);
    // A node that never reported may only lack its configuration.
    if (on_host.empty()) {
      reason->action = node.reasons.front().action;
      reason->advice = node.reasons.front().advice;
      reason->text += " " + node.reasons.front().text;
      node.reasons.clear();
    }
    node.reasons.push_back(std::move(*reason));
  } else if (selected < expected) {
    node.reasons.push_back(acceptance_reason(
        "not_selected", HealthStatus::unknown,
        fmt::format("The filter selects only {} of its {} GPUs.", selected, node.gpus),
        Action::check_settings, "Select the node by its host name, or label all of its GPUs."));
  } else if (expected > 0 && node.host == kUnknownName) {
    node.reasons.push_back(acceptance_reason(
        "no_host", HealthStatus::unknown, "These devices' runs do not say which node they are in.",
        Action::retest, "Run `vecbench check` on each node, or import its results with --host."));
  }
}

// Returns the model of a node whose GPUs are all whole cards of one model.
std::optional<std::string> only_model_of(const AcceptanceNode& node) {
  std::set<std::string> models;
  for (const AcceptanceDevice& each : node.devices) {
    if (each.device.kind != DeviceKind::gpu || each.retired) continue;
    if (is_slice(each.device)) return std::nullopt;
    models.insert(each.device.model);
  }
  if (models.size() != 1 || node.host == kUnknownName) return std::nullopt;
  return *models.begin();
}

// Warns of a node that has fewer GPUs than is most usual among the other nodes of its model.
void compare_gpu_counts(std::vector<AcceptanceNode>& nodes) {
  std::map<std::string, std::map<int, int>> nodes_by_model_and_gpus;
  for (const AcceptanceNode& node : nodes) {
    if (const auto model = only_model_of(node)) ++nodes_by_model_and_gpus[*model][node.gpus];
  }
  for (AcceptanceNode& node : nodes) {
    const auto model = only_model_of(node);
    if (!model) continue;
    const auto [usual, others] =
        *std::ranges::max_element(nodes_by_model_and_gpus[*model], {}, [&](const auto& each) {
          return std::pair(each.second - (each.first == node.gpus ? 1 : 0), each.first);
        });
    if (usual <= node.gpus) continue;
    node.reasons.push_back(acceptance_reason(
        "fewer_gpus", HealthStatus::warning,
        fmt::format("It has {} of the {} GPUs that {} of its model.", node.gpus, usual,
                    others == 1 ? "another node has" : fmt::format("{} other nodes have", others)),
        Action::check_settings,
        "Compare the node with the order, and give --expect-gpus to require a number."));
  }
}

void count_health(HealthCounts& counts, HealthStatus health) {
  if (health == HealthStatus::healthy) ++counts.healthy;
  if (health == HealthStatus::warning) ++counts.warning;
  if (health == HealthStatus::unknown) ++counts.unknown;
  if (health == HealthStatus::failing) ++counts.failing;
}

void conclude_node(AcceptanceReport& report, AcceptanceNode& node) {
  node.health = HealthStatus::healthy;
  for (const Reason& reason : node.reasons) {
    node.health = std::max(node.health, reason.health);
    report.problems.push_back({.health = reason.health,
                               .host = node.host,
                               .text = reason.text,
                               .action = reason.action,
                               .advice = reason.advice});
  }
  for (const AcceptanceDevice& each : node.devices) {
    if (!each.counts) continue;
    const DeviceHealth& verdict = each.verdict;
    node.health = std::max(node.health, verdict.health);
    count_health(report.device_health, verdict.health);
    if (verdict.health == HealthStatus::healthy) continue;
    report.problems.push_back({verdict.health, node.host, each.device.id, each.device.serial,
                               each.device.pci_address,
                               describe_verdict(verdict.reasons, std::nullopt, std::nullopt),
                               verdict.action, verdict.advice});
  }
  count_health(report.node_health, node.health);
}

}  // namespace

bool is_reportable(const DeviceRecord& record, bool host_has_gpus) {
  if (record.device.kind == DeviceKind::gpu) return true;
  if (record.last_run_at || (!record.retired && has_finding(record.verdict))) return true;
  // A node whose GPUs are all absent sends heartbeats for its CPU.
  return record.device.kind == DeviceKind::cpu && record.heartbeat && !host_has_gpus;
}

void judge_for_acceptance(AcceptanceDevice& device, const std::optional<std::string>& former_host) {
  DeviceHealth& verdict = device.verdict;
  if (former_host && !device.tested_at) {
    verdict.reasons.push_back(acceptance_reason(
        "moved", HealthStatus::unknown,
        fmt::format("It was tested in {}, but not since it came to this node.", *former_host),
        Action::retest, advice_for(Action::retest)));
  }
  // A device's own health lets a warning outrank its age or silence.
  const bool is_out_of_date = std::ranges::any_of(verdict.reasons, [](const Reason& each) {
    return each.code == "stale" || each.code == "not_measured" || each.code == "moved" ||
           each.code == "no_heartbeat" || each.code == "stopped" ||
           each.code == name_of(FindingKind::silent);
  });
  if (!is_out_of_date) return;
  verdict.health = std::max(verdict.health, HealthStatus::unknown);
  if (verdict.action) return;
  verdict.action = Action::retest;
  verdict.advice = advice_for(Action::retest);
}

void judge_node(AcceptanceNode& node, std::span<const DeviceRecord> on_host,
                std::span<const DeviceRecord> selected, std::optional<int> expected_gpus) {
  node.gpus = count_cards(on_host);
  const bool has_gpus = std::ranges::any_of(selected, is_gpu_in_service);
  const bool has_processors = std::ranges::any_of(selected, [](const DeviceRecord& each) {
    return each.device.kind != DeviceKind::node && !each.retired;
  });
  for (AcceptanceDevice& each : node.devices)
    each.counts =
        counts_toward_node(each, each.device.kind == DeviceKind::node ? has_processors : has_gpus);
  if (std::ranges::none_of(node.devices, &AcceptanceDevice::counts)) {
    node.reasons.push_back(acceptance_reason(
        "not_reported", HealthStatus::unknown,
        on_host.empty() ? "No device has reported from it." : "It has no tested device in service.",
        Action::retest, "Run `vecbench check` on the node, with --upstream to name the hub."));
  }
  add_count_reasons(node, on_host, count_cards(selected), expected_gpus);
  for (const DeviceRecord& each : selected) {
    if (!each.still_in_service) continue;
    node.reasons.push_back(acceptance_reason(
        "retired_in_service", HealthStatus::warning,
        fmt::format("{} is retired, but is still in the node.", each.device.id), Action::replace,
        "Take it out, or put it back in service with `vecbench retire --undo`."));
  }
}

void conclude(AcceptanceReport& report) {
  if (!report.expected_gpus) compare_gpu_counts(report.nodes);
  report.health = report.nodes.empty() ? HealthStatus::unknown : HealthStatus::healthy;
  for (AcceptanceNode& node : report.nodes) {
    conclude_node(report, node);
    report.health = std::max(report.health, node.health);
  }
  std::ranges::stable_sort(report.problems, std::greater(), &AcceptanceProblem::health);
  report.never_tested = never_tested();
}

}  // namespace vecbench::analysis
