#include "server/service/jobs/inventory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/host.h"
#include "schema/util/numbers.h"
#include "schema/util/problem.h"
#include "schema/util/short_ids.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

constexpr Seconds kUsualDiscoveryTime{3};
constexpr std::chrono::hours kNoTimeLimit{24 * 365};
constexpr const char* kUnusable = "The NVIDIA GPU cannot be used: ";
constexpr const char* kTakeTheCpu = R"( To measure the CPU instead, set device to "cpu".)";

std::optional<Device> find_gpu(const std::string& name, const std::vector<Device>& gpus) {
  if (const auto index = gpu_index(name); index && *index < gpus.size()) return gpus[*index];
  std::optional<Device> found;
  std::vector<std::string> candidates;
  for (const Device& gpu : gpus) {
    const std::string id = lower(gpu.id);
    if (name == id || name == id.substr(id.find('-') + 1)) return gpu;
    if (!is_short_id_of(name, gpu.id)) continue;
    found = gpu;
    candidates.push_back(gpu.id);
  }
  if (candidates.size() > 1) throw ambiguous_short_id(name, candidates);
  return found;
}

bool names_node(const std::string& key, const Device& node) {
  return key == "node" || key == lower(node.id);
}

}  // namespace

std::optional<std::uint64_t> gpu_index(std::string_view name) {
  if (name == "gpu" || name == "cuda") return 0;
  for (const std::string_view prefix : {"gpu:", "cuda:", "gpu", ""}) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view digits = trim(name.substr(prefix.size()));
    if (all_digits(digits)) return leading_number(digits);
  }
  return std::nullopt;
}

Inventory::Inventory(Device cpu, Discover discover, Seconds retry_after,
                     std::vector<ConfiguredCommand> commands)
    : cpu_(std::move(cpu)),
      discover_(std::move(discover)),
      retry_after_(retry_after),
      commands_(std::move(commands)) {}

Inventory::Inventory(const std::string& node, Seconds discovery_timeout,
                     std::vector<ConfiguredCommand> commands)
    : Inventory(
          cpu::describe_host(node),
          [node, discovery_timeout,
           stuck_processes = StuckProcesses()](const std::stop_token& stop) {
            return discover_gpus(node, discovery_timeout, stuck_processes, stop);
          },
          kRetryDiscoveryAfter, std::move(commands)) {}

GpuDiscovery Inventory::discover(Seconds patience) {
  std::unique_lock lock(mutex_);
  if (!discovering_since_ && !is_stopped_ && Clock::now() >= valid_until_) {
    const auto began = Clock::now();
    discoverer_ = std::jthread([this, began](const std::stop_token& stop) {
      GpuDiscovery found = discover_(stop);
      if (found.problem) found.problem->insert(0, kUnusable);
      const std::scoped_lock done(mutex_);
      if (stop.stop_requested()) return;
      valid_until_ = found.problem ? deadline_in(retry_after_) : Clock::time_point::max();
      was_slow_ = Clock::now() - began > kUsualDiscoveryTime;
      discovery_ = std::move(found);
      discovering_since_.reset();
      changed_.notify_all();
    });
    discovering_since_ = began;
  }
  if (discovering_since_ && !was_slow_) {
    changed_.wait_for(lock, patience - (Clock::now() - *discovering_since_),
                      [&] { return !discovering_since_ || is_stopped_; });
  }
  return discovery_.value_or(
      GpuDiscovery{.problem = kUnusable + std::string("the driver has not answered yet.")});
}

GpuDiscovery Inventory::await_gpus() { return discover(kNoTimeLimit); }

GpuDiscovery Inventory::gpus() { return discover(kUsualDiscoveryTime); }

void Inventory::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  discoverer_.request_stop();
  changed_.notify_all();
}

std::vector<LocalDevice> Inventory::with_cpu(const std::vector<Device>& gpus) const {
  std::vector<LocalDevice> devices;
  devices.reserve(gpus.size() + 1);
  for (const Device& gpu : gpus) devices.push_back({gpu, fmt::format("gpu:{}", devices.size())});
  devices.push_back({cpu_, "cpu"});
  return devices;
}

std::optional<Device> Inventory::find(std::string_view name) {
  const std::string key = lower(trim(name));
  if (key == "cpu" || key == "cpu:0" || key == lower(cpu_.id)) return cpu_;
  if (names_node(key, node())) return node();
  if (key.starts_with("cpu") || is_node_id(key)) return std::nullopt;
  return find_gpu(key, await_gpus().gpus);
}

std::vector<Device> Inventory::select(const std::optional<std::string>& name) {
  const std::string key = lower(trim(name.value_or("gpu")));
  const bool wants_cpu = key.starts_with("cpu");
  if (wants_cpu && find(key)) return {cpu_};
  if (names_node(key, node())) return {node()};

  // One discovery serves every decision here: a second might find the GPU that the first did not.
  const GpuDiscovery seen = wants_cpu ? gpus() : await_gpus();
  if (seen.problem && !wants_cpu) {
    throw Problem(ProblemKind::unavailable, *seen.problem + kTakeTheCpu, "device");
  }
  if (auto gpu = find_gpu(key, seen.gpus)) return {std::move(*gpu)};
  if (!name) return {cpu_};
  if (seen.gpus.empty() && !wants_cpu) {
    throw Problem(ProblemKind::invalid, cpu_.host + " has no NVIDIA GPU." + kTakeTheCpu, "device");
  }
  if (key == "all") return seen.gpus;

  std::vector<std::string> choices;
  for (const auto& [device, alias] : with_cpu(seen.gpus)) {
    choices.push_back(fmt::format("{} ({})", alias, device.id));
  }
  throw invalid("device", "{} is not here. Choose from {}.", quote(*name), join(choices, ", "));
}

std::vector<Device> Inventory::gpus_of(const Device& device) {
  if (device.kind == DeviceKind::node) return gpus().gpus;
  return device.kind == DeviceKind::gpu ? std::vector{device} : std::vector<Device>();
}

const ConfiguredCommand* Inventory::command_for(const JobRequest& request) const {
  const auto found =
      std::ranges::find(commands_, sole_benchmark(request), &ConfiguredCommand::name);
  return found == commands_.end() ? nullptr : &*found;
}

std::vector<std::string> Inventory::commands_of(const Device& device) const {
  std::vector<std::string> names;
  for (const ConfiguredCommand& command : commands_) {
    if ((command.scope == CommandScope::node) == (device.kind == DeviceKind::node))
      names.push_back(command.name);
  }
  return names;
}

}  // namespace vecbench
