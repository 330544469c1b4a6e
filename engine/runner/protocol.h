#pragma once

#include "engine/measuring/benchmark_case.h"
#include "schema/model/job.h"

// The messages between the service and a runner, which are one line of JSON each. Both are the same
// binary, so this has no versions. The parent sends one command and waits for its answer.
namespace vecbench {

inline constexpr std::string_view kRunnerCommand = "runner";  // A runner's only argument.

// A request to a runner. Exactly one of the first seven members is set.
struct Command {
  bool list_gpus = false;
  std::optional<Device> open;  // Begins each job. One runner always gets the same device.
  std::optional<BenchmarkCase> measure;
  std::optional<Telemetry> add_status;  // Ends a job: completes this, its last reading.
  std::optional<Device> read_sensors;   // Reads this GPU without creating a context.
  bool take_xids = false;               // Those of every GPU that `read_sensors` has named.
  bool take_samples = false;            // Reads those GPUs quickly, while a command uses them.
  bool yields = false;                  // With `open`: stop if another process uses the GPU.
  bool validates_inforom = false;       // With `read_sensors`.
  // With `take_samples`: `in_use` then tells of processes that do not descend from this one.
  std::optional<int> ancestor;
};

struct IdleGpuReading {
  std::string device_id;
  std::optional<std::string> serial;
  IdleReadings readings;
  std::optional<std::string> vbios;
};

struct OpenedDevice {
  Device device;
  Environment environment;
};

// A runner's answer. At most one member is set. Any number of `progress`, `partial` and `further`
// may come before a `measurement`, and a `failure` may take the place of any answer.
struct Reply {
  std::vector<Device> gpus;
  std::optional<OpenedDevice> opened;
  std::optional<Progress> progress;
  std::optional<Measurement> partial;  // What to keep if no `measurement` follows.
  std::optional<Measurement> further;  // It belongs after the next `partial` or `measurement`.
  std::optional<Measurement> measurement;
  std::optional<Telemetry> with_status;
  std::optional<JobError> failure;
  std::vector<IdleGpuReading> readings;
};

std::string to_line(const Command& command);
std::string to_line(const Reply& reply);
Command parse_command(std::string_view line);
Reply parse_reply(std::string_view line);

}  // namespace vecbench
