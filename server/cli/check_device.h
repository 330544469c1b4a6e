#pragma once

#include <atomic>

#include "server/cli/check_results.h"
#include "server/cli/client.h"
#include "server/cli/hub_reporter.h"

// The part of `vecbench check` that measures and judges a single device.
namespace vecbench::cli {

inline constexpr auto kExtraSuites = std::to_array<std::string_view>({"scan", "soak"});

inline bool is_extra_suite(std::string_view name) {
  return std::ranges::count(kExtraSuites, name) > 0;
}

struct CheckPlan {
  std::vector<std::string> also;  // The suites and configured commands to run beside `health`.
  Seconds soak = kDefaultSoak;
  std::optional<Seconds> unless_passed;  // Skips a device that passed within this time.
  Labels labels;
  analysis::Policy policy;
};

// The state that the threads of one `vecbench check` share.
struct CheckContext {
  const CheckPlan& plan;
  Client& client;
  HubReporter* reporter;  // Null without an upstream.
  CheckResults& results;
  const std::atomic<bool>& must_stop;
  Clock::time_point deadline;
  // These count the GPUs of the check, and those whose first run has yet to be judged.
  int gpus = 0;
  mutable std::atomic<int> gpus_in_first_run = 0;
};

// Lists the device in the results as not yet measured.
void add_unmeasured_device(const CheckContext& check, const DeviceRecord& record);
// Runs the plan's suites and commands. Updates the results after each step, as the deadline may
// pass at any time.
void check_device(const CheckContext& check, const DeviceRecord& record);
// Records the verdict on a GPU that has disappeared.
void check_missing_device(const CheckContext& check, const DeviceRecord& record);

}  // namespace vecbench::cli
