#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <thread>

#include "engine/process/stuck_processes.h"
#include "server/service/service.h"

namespace vecbench {

// The `trigger` label of the runs that `vecbench check` starts, which a pause does not stop.
inline constexpr const char* kCheckTrigger = "check";

// Returns a job that yields the GPU to other processes, for the configured command or, without one,
// for the `health` suite. Its submitter does any confirming.
JobRequest yielding_job(const std::string& device, const std::string& trigger,
                        const std::string& command = "");

// Decides whether a `health` run needs a confirming run, given the device's health after it and the
// number of confirming runs so far. Returns when to start that run, or nothing.
std::optional<Clock::time_point> next_confirming_run(const DeviceHealth& health, int runs_so_far);

struct ScheduleOptions {
  std::optional<Seconds> every;
  std::optional<std::string> may_run;  // A shell command that must exit 0 before each run.
  std::filesystem::path data;
  std::string node;
  bool accepts_jobs = false;  // Whether the jobs that the hub is given run here too.
};

// Starts automatic runs of the `health` suite and of configured commands: those on a schedule, and
// those that confirm a suspect result. It works on its own thread until it is destroyed.
class Scheduler {
 public:
  Scheduler(Service& service, ScheduleOptions options);

  // Returns why the device's last automatic run was skipped, if it was. Thread-safe.
  std::optional<SkippedRun> last_skipped(const std::string& device_id) const;

  // Asks the thread to stop. Only destruction waits for it.
  void stop() { thread_.request_stop(); }

 private:
  struct Subject {
    std::string device_id;
    std::string command;  // Empty for the `health` suite.

    auto operator<=>(const Subject&) const = default;
  };

  struct Schedule {
    std::optional<Seconds> every;
    std::optional<Clock::time_point> next_regular;
    std::optional<Clock::time_point> next_confirming;
    int confirming_runs = 0;
    std::optional<std::string> job_id;  // The unfinished job that this scheduler submitted.

    [[nodiscard]] Clock::time_point due() const {
      return next_confirming.value_or(next_regular.value_or(Clock::time_point::max()));
    }
  };

  void tick(const std::stop_token& stop);
  void plan_regular_runs();
  void on_job_ended(const std::string& job_id);
  void plan_confirming_run(const Job& job, Schedule& schedule);
  std::optional<std::string> refusal_for(const std::string& device_id, const std::stop_token& stop);
  void start(const Subject& subject, Schedule& schedule, const std::stop_token& stop);
  void report_missing_gpus(bool trust_inventory);
  void record_skip(const Subject& subject, const std::optional<std::string>& reason);
  Clock::time_point random_time_in(Seconds from, Seconds to);

  Service& service_;
  const ScheduleOptions options_;

  mutable std::mutex mutex_;
  std::map<Subject, SkippedRun> skipped_;

  // Only the scheduler's thread uses these.
  std::map<Subject, Schedule> schedules_;
  bool has_regular_runs_ = false;
  StuckProcesses stuck_commands_;
  std::mt19937 random_{std::random_device()()};

  std::jthread thread_;  // Last, so that it starts after and ends before the rest.
};

}  // namespace vecbench
