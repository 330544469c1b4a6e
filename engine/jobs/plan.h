#pragma once

#include <functional>
#include <stop_token>

#include "engine/jobs/configured_command.h"
#include "engine/jobs/outcome.h"

namespace vecbench {

struct CommandResult;

// Returns why a job whose turn has come must not start after all. It is called on a thread of its
// own, and may outlive whoever submitted the job.
using StartCheck = std::function<std::optional<std::string>(const std::stop_token&)>;

// The part of a job that runs a configured command.
struct CommandPlan {
  ConfiguredCommand configured;
  std::vector<Device> gpus;  // Those that it sees, in CUDA's order.
  // Turns what it printed into runs. The service gives this, since the engine has no importers.
  Outcome (*read_result)(const ConfiguredCommand& command, const CommandResult& result) = nullptr;
  StartCheck start_check;  // It may be empty.
};

// A job for one device, with every default filled in and every measurement listed.
struct Plan {
  Device device;
  Catalog catalog;
  std::optional<std::string> suite;
  std::vector<BenchmarkCase> cases;  // All have the same seed. Only a command has none.
  Seconds timeout{};
  Labels labels;
  bool yields = false;  // The job stops if another process uses the GPU.
  std::optional<CommandPlan> command;
};

// Throws a Problem if the device can never run the request.
Plan make_plan(const JobRequest& request, const Device& device, const Catalog& catalog);

// Lists in the record the benchmarks, variants and suites that its device can run.
void add_capabilities(DeviceRecord& record, const Catalog& catalog);

}  // namespace vecbench
