#include "server/service/jobs/command_plan.h"

#include <algorithm>

#include "schema/codec/json.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"
#include "server/service/jobs/command_outcome.h"

namespace vecbench {
namespace {

// Lets the error for an unknown name list the configured commands too.
void check_benchmark_names(const JobRequest& request, const Catalog& catalog,
                           const Inventory& inventory) {
  if (!request.benchmark || request.suite) return;
  std::vector<std::string_view> names = catalog.benchmarks();
  const std::size_t built_in = names.size();
  for (const ConfiguredCommand& command : inventory.commands()) names.emplace_back(command.name);
  for (const std::string& name : *request.benchmark) {
    if (require_name("benchmark", name, names) >= built_in)
      throw invalid("benchmark", "{} is a configured command, which needs a job of its own.", name);
  }
}

Plan plan_command(const ConfiguredCommand& command, const JobRequest& request, const Device& device,
                  Inventory& inventory) {
  check_command_fields(request);
  const bool is_node = device.kind == DeviceKind::node;
  if (is_node != (command.scope == CommandScope::node)) {
    throw invalid("device", "{} cannot run {}, which is for {}.", device.id, command.name,
                  is_node ? "one GPU" : "the whole node");
  }
  if (const auto problem = is_node ? inventory.await_gpus().problem : std::nullopt)
    throw Problem(ProblemKind::unavailable, *problem, "device");
  return {.device = device,
          .timeout = std::min(command.timeout, request.timeout.value_or(command.timeout)),
          .labels = request.labels,
          .yields = request.yield.value_or(false),
          .command = CommandPlan{command, inventory.gpus_of(device), command_outcome}};
}

}  // namespace

void check_command_fields(const JobRequest& request) {
  constexpr auto kAllowed =
      std::to_array<std::string_view>({"device", "labels", "timeout_s", "yield", "confirm"});
  for (const std::string& field : fields_given(request)) {
    if (field == "benchmark" || std::ranges::count(kAllowed, field) > 0) continue;
    throw invalid(field,
                  "cannot be set for {}. Only the configuration file says what that command does, "
                  "and its job takes {}.",
                  sole_benchmark(request), join(kAllowed, ", "));
  }
}

Plan plan_command_or_benchmark(const JobRequest& request, const Device& device,
                               const Catalog& catalog, Inventory& inventory) {
  if (const ConfiguredCommand* command = inventory.command_for(request))
    return plan_command(*command, request, device, inventory);
  check_benchmark_names(request, catalog, inventory);
  if (device.kind == DeviceKind::node) {
    throw invalid(
        "device",
        R"({} stands for a whole node. It runs only configured commands with scope = "node".)",
        device.id);
  }
  return make_plan(request, device, catalog);
}

}  // namespace vecbench
