#pragma once

#include "engine/jobs/interrupt.h"
#include "engine/jobs/planned_job.h"
#include "engine/runner/command_sensors.h"

namespace vecbench {

// What a configured command left behind.
struct CommandResult {
  Run run;  // The job's run, but for its measurements.
  std::string output;
  std::string errors;
  std::optional<JobError> error;
  bool has_ended_itself = false;  // If not, it was stopped, and its output may break off anywhere.
  std::vector<WatchedGpu> gpus;
};

// Runs the job's command, and returns once none of its processes is left. It never throws.
CommandResult run_command_job(const PlannedJob& job, const CommandPlan& command,
                              const Interrupt& interrupt, const StuckProcesses& stuck_processes);

}  // namespace vecbench
