#include "server/service/jobs/job_recorder.h"

#include <fmt/core.h>

#include <utility>

#include "schema/util/enum_names.h"
#include "server/service/judge/judge.h"
#include "server/service/log.h"
#include "server/store/jobs.h"

namespace vecbench {
namespace {

constexpr Seconds kRetryInterval{1};

void judge_job(store::Connection& db, const analysis::Policy& policy, const Job& job,
               const std::vector<Run>& other_runs) {
  Judge judge(db, policy);
  // These go first, so that a hub has them all once it has the job's own run.
  for (const Run& run : other_runs) judge.run_stored(run, store::insert_run(db, run));
  if (job.run) {
    store::InsertedRun stored = store::insert_run(db, *job.run);
    store::attach_run(db, job.id, stored.seq);
    judge.run_stored(*job.run, std::move(stored));
  } else if (const auto fault = job.error ? analysis::fault_in(*job.error) : std::nullopt) {
    judge.fault_seen(
        {store::find_job(db, job.id).value_or(job).device_id, now(), std::nullopt, job.id}, *fault);
  }
  judge.decide();
}

void log_end(const Job& job) {
  const std::string line = fmt::format("{} {}", job.id, name_of(job.state));
  if (job.state == JobState::failed && job.error) {
    log::warning(fmt::format("{} ({}): {}", line, name_of(job.error->code), job.error->detail));
  } else {
    log::info(line);
  }
}

}  // namespace

void JobRecorder::follow(const std::string& job_id) {
  const std::scoped_lock lock(mutex_);
  live_.try_emplace(job_id);
}

void JobRecorder::finish(const std::string& job_id, const Outcome& outcome) {
  Job job{.id = job_id,
          .state = state_after(outcome.error),
          .progress = outcome.error ? progress(job_id).value_or(Progress()) : Progress{1},
          .finished_at = now(),
          .error = outcome.error,
          .run = outcome.run};
  bool changed = false;
  database_.write([&](store::Connection& db) {
    changed = store::finish_job(db, job);
    if (changed) judge_job(db, policy_, job, outcome.other_runs);
  });
  if (changed) log_end(job);

  const std::scoped_lock lock(mutex_);
  live_.erase(job_id);
  if (ended_) ended_->push_back(job_id);
  changed_.notify_all();
}

std::optional<Progress> JobRecorder::progress(const std::string& job_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = live_.find(job_id);
  return found == live_.end() ? std::nullopt : std::optional(found->second);
}

bool JobRecorder::wait(const std::string& job_id, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return closed_ || !live_.contains(job_id); });
}

std::vector<std::string> JobRecorder::take_ended() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(ended_, std::vector<std::string>()).value_or(std::vector<std::string>());
}

std::optional<std::string> JobRecorder::write_error() const {
  const std::scoped_lock lock(mutex_);
  return write_errors_.empty() ? std::nullopt : std::optional(write_errors_.begin()->second);
}

void JobRecorder::give_up() {
  const std::scoped_lock lock(mutex_);
  giving_up_ = true;
  changed_.notify_all();
}

void JobRecorder::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void JobRecorder::started(const std::string& job_id) {
  retry_until_stored(job_id, [&] {
    database_.write([&](store::Connection& db) { store::start_job(db, job_id, now()); });
  });
}

void JobRecorder::progressed(const std::string& job_id, const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  live_[job_id] = progress;
}

void JobRecorder::checkpoint(const std::string& job_id, std::size_t position, const Run& part) {
  try {
    const double fraction = progress(job_id).value_or(Progress()).fraction;
    database_.write([&](store::Connection& db) {
      store::add_checkpoint(db, job_id, position, part, fraction);
    });
  } catch (const std::exception& error) {
    // The engine still has the measurement, and stores it with the rest.
    log::warning(fmt::format("{}: no checkpoint was written. {}", job_id, error.what()));
  }
}

void JobRecorder::finished(const std::string& job_id, const Outcome& outcome) {
  retry_until_stored(job_id, [&] { finish(job_id, outcome); });
}

void JobRecorder::retry_until_stored(const std::string& job_id,
                                     const std::function<void()>& write) {
  for (bool again = true; again;) {
    try {
      write();
      again = false;
    } catch (const std::exception& error) {
      std::unique_lock lock(mutex_);
      if (write_errors_.insert_or_assign(job_id, error.what()).second) {
        log::error(fmt::format("{}: {} Retrying until it works.", job_id, error.what()));
      }
      again = !changed_.wait_until(lock, deadline_in(kRetryInterval), [&] { return giving_up_; });
    }
  }
  const std::scoped_lock lock(mutex_);
  write_errors_.erase(job_id);
}

}  // namespace vecbench
