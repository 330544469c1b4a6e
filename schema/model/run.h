#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/device.h"
#include "schema/model/measurement.h"
#include "schema/model/summary.h"
#include "schema/util/time.h"

namespace vecbench {

enum class ErrorCode : std::uint8_t {
  wrong_result,
  insufficient_memory,
  cuda_error,
  device_unavailable,
  runner_crashed,
  runner_hung,
  timeout,
  interrupted,
  cancelled,
  internal,
  yielded,
  command_failed,    // A configured command failed, which says nothing about the device.
  hardware_failure,  // Another tool, such as `dcgmi diag`, found the device faulty.
};
constexpr auto names_of(ErrorCode /*tag*/) {
  return std::to_array<std::string_view>({"wrong_result", "insufficient_memory", "cuda_error",
                                          "device_unavailable", "runner_crashed", "runner_hung",
                                          "timeout", "interrupted", "cancelled", "internal",
                                          "yielded", "command_failed", "hardware_failure"});
}

// Why a job did not succeed.
struct JobError {
  ErrorCode code = ErrorCode::internal;
  std::string detail;
};

// The software versions under which a run was made.
struct Environment {
  std::optional<std::string> vecbench;
  std::optional<std::string> driver;
  std::optional<std::string> cuda_driver;
  std::optional<std::string> cuda_runtime;
  std::optional<std::string> compiler;
  std::optional<std::string> os;
  std::optional<std::string> vbios;
  std::optional<std::string> platform;  // The host's product name and CPU.
};

// What one job measured on one device.
struct Run {
  std::string id;
  std::optional<std::string> job_id;
  Timestamp started_at;
  std::optional<Timestamp> finished_at;
  Device device;
  Environment environment;
  Labels labels;
  std::optional<std::uint64_t> seed;
  std::optional<std::string> suite;
  std::optional<JobError> error;
  std::optional<bool> contended;  // Whether another process used the device during any measurement.
  bool excluded = false;          // Whether a person has excluded it from every verdict.
  std::optional<std::string> exclusion_comment;
  std::optional<Summary> summary;
  std::vector<Measurement> measurements;
  std::optional<std::string>
      excluded_by;                     // The name of the token that last excluded or included it.
  std::optional<std::string> command;  // The name of the configured command that made it.
};

// Removes the raw samples and keeps their statistics, as retention does to old runs.
inline void drop_samples(Run& run) {
  for (Measurement& measurement : run.measurements) {
    measurement.samples.clear();
    measurement.throttled_samples.clear();
  }
}

// Whether other work may have lowered the figure, which then counts toward no verdict.
inline bool is_disturbed(const Run& run, const Measurement& measurement) {
  return run.contended == true || measurement.contended == true ||
         measurement.has_note(kBusyHostNote);
}

// Whether a figure counts toward verdicts. This is the only place that decides it.
inline bool is_eligible(std::optional<double> value, std::optional<bool> verified, bool disturbed,
                        bool excluded) {
  return value > 0 && verified != false && !disturbed && !excluded;
}

inline bool is_eligible(const Run& run, const Measurement& m) {
  return is_eligible(m.value, !m.is_wrong(), is_disturbed(run, m), run.excluded);
}

}  // namespace vecbench
