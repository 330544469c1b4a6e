#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/telemetry.h"
#include "schema/model/verdicts.h"
#include "schema/util/time.h"

// Devices, and what the service knows about them.
namespace vecbench {

// A `node` is a whole host, and holds figures that belong to no single GPU.
enum class DeviceKind : std::uint8_t { gpu, cpu, node };
constexpr auto names_of(DeviceKind /*tag*/) {
  return std::to_array<std::string_view>({"gpu", "cpu", "node"});
}

using Labels = std::map<std::string, std::string>;
inline constexpr std::size_t kMaxLabels = 32;
// This label says what started a run. Unlike a run's other labels, it is not copied to the device.
inline constexpr const char* kTriggerLabel = "trigger";

// The model or host of an imported run that names none.
inline constexpr const char* kUnknownName = "unknown";

// A device's identity and hardware. A value that could not be read is absent, never 0.
struct Device {
  std::string id;  // A GPU's UUID, or cpu-<node>.
  DeviceKind kind = DeviceKind::gpu;
  std::string model;
  std::string host;
  std::optional<std::string> architecture;  // Such as sm_90 or x86_64.
  std::optional<int> processors;            // A GPU's SMs, or the threads that we may use.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> cache_bytes;  // A GPU's L2, or all of a CPU's L2 and beyond.
  std::optional<double> peak_gb_per_s;       // Theoretical, from the memory clock and bus width.
  std::optional<double> memory_clock_mhz;
  std::optional<int> memory_bus_bits;
  std::optional<bool> ecc;
  std::optional<std::string> pci_address;
  std::optional<std::string> serial;   // Known once a job has run.
  std::optional<std::string> card_id;  // The card that a MIG slice is part of.
  std::optional<std::string> mig_profile;
};

// Returns the device that stands for a whole host.
inline Device node_device(const std::string& host) {
  // An id has at most 128 characters, and a node's name up to 124.
  return {.id = ("node-" + host).substr(0, 128),
          .kind = DeviceKind::node,
          .model = "Whole node",
          .host = host};
}

// Why a scheduled run did not happen.
struct SkippedRun {
  Timestamp at;
  std::string reason;
};

// What a node can tell about a device without running anything on it.
struct IdleReadings {
  std::optional<std::string> driver;
  std::optional<Telemetry> telemetry;
  std::optional<bool> in_use;
  std::optional<SkippedRun> skipped;  // Set if its last scheduled run did not happen.
};

// What the device's most recent heartbeat said, and when it arrived.
struct LastHeartbeat {
  Timestamp received_at;
  std::optional<Seconds> interval;
  bool ephemeral = false;
  IdleReadings readings;
  std::optional<Timestamp> sent_at;    // By the node's clock.
  std::optional<std::string> version;  // Its node's version of vecbench.
  bool accepts_jobs = false;           // Whether its node runs the jobs that its hub is given.
  bool stopping = false;               // Whether its node's service said that it was stopping.
  std::vector<std::string> commands;   // The configured commands that the device can run.
};

// The maintenance window that a device is in or, of several, the one that ends last.
struct DeviceMaintenance {
  std::string id;
  Timestamp until;
  std::optional<std::string> comment;
};

// The device's newest sensor readings, from a run or a heartbeat.
struct LatestReading {
  Timestamp at;
  std::optional<std::string> run_id;  // It is absent for a heartbeat.
  Telemetry telemetry;
};

// A device with its labels, health and abilities, as GET /devices gives it.
struct DeviceRecord {
  Device device;
  std::optional<Timestamp> last_run_at;
  Labels labels;  // From its newest run or heartbeat that has any.
  std::optional<std::string> driver;
  bool retired = false;
  std::optional<Timestamp> retired_at;
  std::optional<std::string> retirement_comment;
  std::optional<std::string> retired_by;  // The name of the token that retired it.
  std::optional<DeviceMaintenance> maintenance;
  bool still_in_service = false;  // Whether it is retired, but its node goes on reporting it.
  int recent_problems = 0;        // Its own separate problems in the last 90 days.
  std::optional<LastHeartbeat> heartbeat;
  std::optional<LatestReading> reading;
  DeviceHealth verdict;
  std::optional<double> expected_percent_of_peak;  // For a large add, if the model is known.
  std::vector<std::string>
      commands;  // The configured commands that it can run, here or on its node.

  // Whether this service can run jobs on it. The fields below are set only if it can.
  bool local = false;
  std::optional<std::string> alias;  // Its local name: gpu:0 or cpu.
  std::optional<std::uint64_t> default_n;
  std::vector<std::string> variants;  // The variants of `add`.
  std::vector<std::string> benchmarks;
  std::map<std::string, std::vector<std::string>> benchmark_variants;
  std::map<std::string, std::vector<std::string>> benchmark_dtypes;
  std::map<std::string, std::vector<std::string>> suites;  // With the job fields of each.
};

}  // namespace vecbench
