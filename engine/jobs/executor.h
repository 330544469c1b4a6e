#pragma once

#include "engine/jobs/host_lock.h"
#include "engine/jobs/interrupt.h"
#include "engine/jobs/planned_job.h"
#include "engine/runner/protocol.h"
#include "engine/runner/runner_process.h"

namespace vecbench {

// Carries out jobs for one device in a runner process, which it starts, watches and replaces. Use
// it from one thread, which must outlive it: runners die with the thread that started them.
class Executor {
 public:
  Executor(Seconds hang_timeout, HostLock& host_lock, const Interrupt& interrupt,
           JobObserver& observer)
      : hang_timeout_(hang_timeout),
        host_lock_(host_lock),
        interrupt_(interrupt),
        observer_(observer) {}

  // Runs the job, and reports any fault in the outcome. A runner that was cut short is not reused.
  Outcome execute(const PlannedJob& job);

  [[nodiscard]] bool has_runner() const { return runner_ != nullptr; }
  void dismiss_runner() { runner_.reset(); }

 private:
  // The state of the job that is running.
  struct Execution {
    const PlannedJob& job;
    Clock::time_point deadline;
    std::string step;  // What the job is doing, for progress and errors.
    Run run;
    std::vector<Measurement> partial;
    int cases_done = 0;
  };

  Outcome execute_command(const PlannedJob& job, const CommandPlan& command);
  void open(Execution& execution);
  void add_status(Execution& execution);
  void checkpoint(Execution& execution, const std::vector<Measurement>& results);
  void await_host_lock(Execution& execution, HostLock::Ticket& ticket);
  void report(Execution& execution, double fraction_of_case, std::string step);
  void throw_if_interrupted() const;
  std::vector<Measurement> measure(Execution& execution, const BenchmarkCase& item);
  // Throws a Failure if the runner fails, dies or stays silent, or the job is stopped.
  Reply next_reply(const Execution& execution, Seconds silence_limit);

  Seconds hang_timeout_;
  HostLock& host_lock_;
  const Interrupt& interrupt_;
  JobObserver& observer_;
  StuckProcesses stuck_processes_;
  std::unique_ptr<RunnerProcess> runner_;
};

}  // namespace vecbench
