#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "engine/jobs/configured_command.h"
#include "engine/jobs/discovery.h"
#include "schema/model/device.h"

namespace vecbench {

inline constexpr Seconds kRetryDiscoveryAfter{10};

struct LocalDevice {
  Device device;
  std::string alias;  // Such as gpu:0 or cpu.
};

// Returns the index in a name such as 0, gpu:0, gpu0 or cuda:0. "gpu" alone means 0.
std::optional<std::uint64_t> gpu_index(std::string_view name);

// Returns whether the id is one that node_device() gives.
inline bool is_node_id(std::string_view id) { return id.starts_with("node-"); }

// Lists this machine's devices and configured commands, and finds them by name. Thread-safe. It
// discovers the GPUs on first use, and again after a while if that failed. It does so on a thread
// of its own, so that a driver that hangs holds up only callers who need a GPU.
class Inventory {
 public:
  using Discover = std::function<GpuDiscovery(const std::stop_token&)>;

  Inventory(Device cpu, Discover discover, Seconds retry_after = kRetryDiscoveryAfter,
            std::vector<ConfiguredCommand> commands = {});
  // Uses this machine's real devices.
  Inventory(const std::string& node, Seconds discovery_timeout,
            std::vector<ConfiguredCommand> commands = {});

  // Returns the GPUs. Waits for a discovery in progress, unless the previous one was slow.
  GpuDiscovery await_gpus();
  // Like await_gpus(), but gives up after a few seconds and says so in GpuDiscovery::problem.
  GpuDiscovery gpus();

  // Returns those GPUs in order and then the CPU, each with its alias.
  [[nodiscard]] std::vector<LocalDevice> with_cpu(const std::vector<Device>& gpus) const;

  // Finds a device by index, alias or id, in any letter case. Naming the CPU touches no GPU.
  std::optional<Device> find(std::string_view name);

  // Returns the one or more devices that a job's `device` field means, or throws a Problem.
  std::vector<Device> select(const std::optional<std::string>& name);

  // Returns the device that stands for this whole machine. Its alias is "node".
  [[nodiscard]] Device node() const { return node_device(cpu_.host); }
  // Returns the GPUs that a job on the device uses: itself, none for the CPU, or all for the node.
  std::vector<Device> gpus_of(const Device& device);

  [[nodiscard]] const std::vector<ConfiguredCommand>& commands() const { return commands_; }
  // Returns the command that is the request's only benchmark, or null.
  [[nodiscard]] const ConfiguredCommand* command_for(const JobRequest& request) const;
  // Returns the names of the commands that one of this machine's devices can run.
  [[nodiscard]] std::vector<std::string> commands_of(const Device& device) const;

  // At shutdown, ends any discovery and releases the callers who wait for it.
  void stop();

 private:
  GpuDiscovery discover(Seconds patience);

  const Device cpu_;
  const Discover discover_;
  const Seconds retry_after_;
  const std::vector<ConfiguredCommand> commands_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<GpuDiscovery> discovery_;
  Clock::time_point valid_until_ = Clock::time_point::min();
  std::optional<Clock::time_point> discovering_since_;
  bool was_slow_ = false;
  bool is_stopped_ = false;
  std::jthread discoverer_;  // It is last, so that it ends before the rest.
};

}  // namespace vecbench
