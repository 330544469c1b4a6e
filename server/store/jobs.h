#pragma once

#include "schema/model/job.h"
#include "schema/model/replies.h"
#include "server/store/paging.h"
#include "server/store/selection.h"
#include "server/store/sqlite.h"

// Stores jobs, and the partial results that let a running job's measurements survive a crash.
namespace vecbench::store {

struct JobFilter {
  std::vector<JobState> states;  // Empty matches every state.
  std::optional<std::string> device_id;
  Selection selection;
  bool by_end = false;  // Lists only the jobs that have ended, the latest ending first.
};

void insert_job(Connection& db, const Job& job, const std::optional<std::string>& idempotency_key);
// These keep the hosts and labels of a job's order, to tell whether a repeat has the same body.
void set_selection(Connection& db, const std::string& id, const std::string& selection);
std::string selection_of(Connection& db, const std::string& id);
// Returns nothing unless there is such a job for that device.
std::optional<Timestamp> job_created_at(Connection& db, const std::string& id,
                                        const std::string& device_id);
// Assigns the job to another device.
void move_job(Connection& db, const std::string& id, const std::string& device_id);
void start_job(Connection& db, const std::string& id, Timestamp time);

// Saves one part of a running job's run, and the job's progress.
void add_checkpoint(Connection& db, const std::string& id, std::size_t position, const Run& part,
                    double progress);
// Joins the job's saved parts into one run, which is empty if there are none.
Run checkpointed_run(Connection& db, const std::string& id);

// Stores the job's state, progress, finished_at and error, and drops its checkpoints. Does
// nothing, and returns false, if the job has ended already.
bool finish_job(Connection& db, const Job& job);
void attach_run(Connection& db, const std::string& id, std::int64_t run_seq);

std::optional<Job> find_job(Connection& db, const std::string& id);
Page<Job> list_jobs(Connection& db, const JobFilter& filter, const PageRequest& page);

struct JobCount {
  std::string device_id;
  JobState state = JobState::queued;
  std::int64_t jobs = 0;
};

// Counts the queued and the running jobs of each device.
std::vector<JobCount> count_unfinished_jobs(Connection& db);

// These return jobs oldest first. The first leaves out the jobs that a hub has for its nodes.
std::vector<Job> jobs_in_state(Connection& db, JobState state);
std::vector<Job> jobs_with_key(Connection& db, const std::string& idempotency_key);

}  // namespace vecbench::store
