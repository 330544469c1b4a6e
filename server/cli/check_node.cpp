#include "server/cli/check_node.h"

#include <fmt/core.h>

#include "schema/util/ids.h"
#include "server/analysis/check_actions.h"
#include "server/analysis/gpu_count.h"

namespace vecbench::cli {
namespace {

CheckedDevice entry_for_node(const Device& node, const DeviceHealth& verdict) {
  CheckedDevice entry{node.id, node.model, HealthStatus::healthy};
  std::ranges::copy_if(verdict.reasons, std::back_inserter(entry.reasons),
                       analysis::counts_in_check_of_host);
  for (const Reason& reason : entry.reasons) entry.health = std::max(entry.health, reason.health);
  return entry;
}

}  // namespace

std::optional<Reason> check_gpu_count(const CheckContext& check, int expected) {
  // Without a working driver, the number of GPUs is unknown.
  if (check.client.gpu_problem()) return std::nullopt;
  const std::vector<std::string> found = check.client.visible_gpus();
  auto reason = analysis::too_few_gpus(expected, static_cast<int>(found.size()),
                                       std::ranges::any_of(found, is_slice_id));
  if (!reason) return std::nullopt;
  check.results.add(reason->health, *reason);
  return reason->health == HealthStatus::failing ? reason : std::nullopt;
}

void store_too_few_gpus(const CheckContext& check, const Reason& reason) {
  DeviceHeartbeat beat{
      .faults = {{.code = analysis::kTooFewGpusCode, .at = now(), .detail = reason.text}}};
  const auto attempt = [&](const char* place, auto send) {
    try {
      send();
    } catch (const Problem& problem) {
      check.results.add(
          HealthStatus::healthy,
          {"undelivered", fmt::format("This is not stored {}. {}", place, problem.what())});
    }
  };
  if (!check.client.holds_data()) {
    attempt("in the service", [&] {
      // A service has its own --node.
      beat.device = node_device(check.client.device("cpu").device.host);
      const Heartbeat heartbeat{.sent_at = now(), .labels = check.plan.labels, .devices = {beat}};
      check.client.send(
          {.method = "POST", .path = "/api/v1/heartbeats", .body = to_json(heartbeat)});
    });
  }
  if (check.reporter == nullptr) return;
  if (beat.device.id.empty()) beat.device = node_device(check.reporter->node());
  attempt("at the hub", [&] { check.reporter->report(beat, {}, check.deadline); });
}

void check_node_findings(const CheckContext& check, const std::string& host) {
  DeviceRecord record{node_device(host)};
  try {
    record = check.client.device(record.device.id);
  } catch (const Problem& problem) {
    if (problem.kind() != ProblemKind::not_found) throw;
  }
  CheckedDevice entry = entry_for_node(record.device, record.verdict);
  const bool is_listed = !entry.reasons.empty();
  if (check.reporter != nullptr) entry.judged_by_hub = false;
  if (is_listed) check.results.set(entry, {});
  if (check.reporter == nullptr) return;
  try {
    entry =
        entry_for_node(record.device, check.reporter->report({record.device}, {}, check.deadline));
  } catch (const Problem&) {
    return;  // The local verdict stands, and the other devices' lines tell of the hub.
  }
  entry.judged_by_hub = true;
  if (is_listed && entry.reasons.empty()) {
    entry.reasons.push_back({.code = "cleared",
                             .text = "The hub has no open finding for it.",
                             .health = HealthStatus::healthy});
  }
  if (!entry.reasons.empty()) check.results.set(entry, {});
}

void refuse_to_check_node(const CheckContext& check) {
  check.results.add(HealthStatus::unknown,
                    {.code = "no_device",
                     .text = "A node has no health suite, so only a configured command checks it.",
                     .action = Action::check_settings,
                     .advice = R"(Name a command that has scope = "node" with --also.)"});
}

}  // namespace vecbench::cli
