#include "server/cli/check_node.h"

#include <fmt/core.h>

#include "schema/util/ids.h"
#include "server/analysis/gpu_count.h"

namespace vecbench::cli {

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

}  // namespace vecbench::cli
