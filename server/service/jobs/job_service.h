#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/jobs/engine.h"
#include "schema/model/job_order.h"
#include "schema/model/replies.h"
#include "server/service/jobs/inventory.h"
#include "server/service/jobs/job_recorder.h"
#include "server/service/jobs/job_targets.h"
#include "server/service/jobs/node_jobs.h"
#include "server/store/database.h"
#include "server/store/jobs.h"

namespace vecbench {

// Whether this node has taken the job from its hub.
inline bool is_from_hub(const Job& job) { return job.expires_at && !job.host; }

// Accepts, stores and cancels jobs, and hands each to its device's Engine or, for a device on a
// node, to NodeJobs. Thread-safe. It refuses a request by throwing a Problem.
class JobService {
 public:
  // Fails, as interrupted, the jobs that the last process left running.
  JobService(store::Database& database, Inventory& inventory, const Catalog& catalog,
             const EngineOptions& options, const analysis::Policy& policy, Labels node_labels = {});
  ~JobService() { stop(); }

  // Runs the jobs that the last process left queued. Call it before any submit(). Those
  // whose GPU is unusable wait some minutes for it: the same thread calls retry_resume() for them.
  void resume_queued();
  void retry_resume();

  // Creates a job for each device that the order means, or none at all. They are on disk on
  // return. A key that was seen before returns the jobs that it created then. `start_check` is
  // for a configured command, as in release().
  SubmittedJobs submit_order(const JobOrder& order, const std::optional<std::string>& key,
                             const std::optional<std::string>& by,
                             const StartCheck& start_check = {});
  std::vector<Job> submit(const JobRequest& request,
                          const std::optional<std::string>& idempotency_key = std::nullopt) {
    return submit_order({request}, idempotency_key, std::nullopt).items;
  }

  // Throws a Problem if the device cannot run the request.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Plan plan_for(const JobRequest& request, const Device& device) const;

  // A stored job from the hub is held until it is released to its engine, or ended. The last two do
  // nothing if it has been cancelled meanwhile.
  void hold(const std::string& id) { recorder_.follow(id); }
  void release(const Job& job, const Device& device, const StartCheck& start_check);
  void end_held(const std::string& id, const JobError& error);

  NodeJobs& for_nodes() { return node_jobs_; }

  Job get(const std::string& id);
  Page<Job> list(const store::JobFilter& filter, const store::PageRequest& page);

  // Returns true once the job has ended or the service has stopped, and false at the deadline.
  bool wait(const std::string& id, Clock::time_point deadline) {
    return recorder_.wait(id, deadline) && node_jobs_.wait(id, deadline);
  }

  // Returns the job once it has stopped. It may have finished first.
  Job cancel(const std::string& id);
  void cancel_unless_ended(const std::string& id);

  // Returns the ids of the jobs that have ended since the last call. It serves one caller.
  std::vector<std::string> take_ended() { return recorder_.take_ended(); }
  // Returns whether a job is running or waiting on the device, or on the whole node.
  bool has_work(const std::string& device_id);

  // Returns the reason, if any, why no job would be accepted or finished now.
  [[nodiscard]] std::optional<std::string> unavailable_reason() const;

  // To shut down, call close(), wait while is_busy(), and call stop(). After close() no job is
  // accepted or started, and queued ones stay on disk. stop() interrupts jobs and ends the runners.
  void close();
  [[nodiscard]] bool is_busy();
  void stop();

 private:
  // These need mutex_.
  Engine& engine_for(const Device& device);
  void dispatch(const std::string& id, Plan plan);
  // Leaves the devices without room out of a selection, and otherwise throws for one.
  void require_room(const JobOrder& order, JobTargets& targets);

  // Returns false if the job must be tried again later.
  bool resume(const Job& job);
  // Returns the jobs already created under this idempotency key. Throws if their request differs.
  std::vector<Job> jobs_for_key(const JobOrder& order, const std::optional<std::string>& key);
  void add_progress(Job& job) const;

  store::Database& database_;
  Inventory& inventory_;
  const Catalog& catalog_;
  const EngineOptions options_;
  const Labels node_labels_;
  JobRecorder recorder_;
  NodeJobs node_jobs_;
  MachineLocks locks_;
  std::atomic<bool> closed_ = false;

  // Only the thread that resumes jobs uses these.
  std::vector<Job> to_resume_;
  Clock::time_point stop_waiting_for_gpus_;

  // It is held from the check for room until the jobs are queued. Engines never take it.
  std::mutex mutex_;
  std::map<std::string, Engine> engines_;  // Each device id gets one on first use.
};

}  // namespace vecbench
