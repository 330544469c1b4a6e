#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/jobs/executor.h"

namespace vecbench {

struct EngineOptions {
  std::size_t queue_size = 64;  // How many jobs may wait, beside the one that runs.
  Seconds idle_timeout{10};     // An unused runner exits after this.
  Seconds hang_timeout{30};     // A silent runner is killed after this.
};

// Queues the jobs of one device, and runs them in order on a thread of its own. Thread-safe.
class Engine {
 public:
  Engine(const EngineOptions& options, MachineLocks& locks, JobObserver& observer);
  // Interrupts a job that is still running, and ends the runner.
  ~Engine();

  // This is separate from enqueue(), so that a caller can admit jobs to several engines or to none,
  // and store them in between.
  [[nodiscard]] bool has_room() const;
  // Never refuses: a job that was accepted before a restart must run, whatever the bound is now.
  void enqueue(PlannedJob job);

  // A running job is stopped, and the observer hears that it finished. For any other, `record` is
  // called while the job cannot start, and unless that throws the job leaves the queue.
  void cancel(const std::string& job_id, const std::function<void()>& record);

  // Starts no more jobs. The observer hears nothing of those that are waiting.
  void close();
  // Fails the running job, if any, as interrupted.
  void interrupt();
  // Returns whether a job is running.
  [[nodiscard]] bool is_busy() const;
  // Returns whether a job is running or waiting.
  [[nodiscard]] bool has_work() const;

 private:
  void work();
  std::optional<PlannedJob> next_job(Executor& executor);
  void keep_runner_for_next_job(Executor& executor, std::unique_lock<std::mutex>& lock);

  const EngineOptions options_;
  MachineLocks& locks_;
  JobObserver& observer_;
  Interrupt interrupt_;
  std::optional<HostLock::Ticket> turn_;  // For MachineLocks::devices. Only the thread uses it.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<PlannedJob> queue_;
  std::optional<std::string> running_;
  bool reporting_ = false;  // The running job is over, and its observer is being told.
  bool closed_ = false;

  std::jthread thread_;  // It is last, so that it starts after and ends before the rest.
};

}  // namespace vecbench
