#include "engine/jobs/engine.h"

#include <utility>

namespace vecbench {
namespace {

constexpr Seconds kLockPollInterval{0.05};

}  // namespace

Engine::Engine(const EngineOptions& options, MachineLocks& locks, JobObserver& observer)
    : options_(options), locks_(locks), observer_(observer), thread_([this] { work(); }) {}

Engine::~Engine() {
  close();
  interrupt();
}

bool Engine::has_room() const {
  const std::scoped_lock lock(mutex_);
  // On an idle engine the first in the queue is as good as running.
  return queue_.size() + (running_ && !reporting_ ? 1 : 0) <= options_.queue_size;
}

void Engine::enqueue(PlannedJob job) {
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(job));
  changed_.notify_one();
}

void Engine::cancel(const std::string& job_id, const std::function<void()>& record) {
  const std::scoped_lock lock(mutex_);
  if (running_ == job_id) {
    interrupt_.raise({ErrorCode::cancelled, "The job was cancelled while it ran."});
    return;
  }
  record();
  std::erase_if(queue_, [&](const PlannedJob& job) { return job.job_id == job_id; });
}

void Engine::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

void Engine::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupt_.raise(
      {ErrorCode::interrupted, "vecbench shut down before the job could finish. Submit it again."});
}

bool Engine::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return running_.has_value();
}

bool Engine::has_work() const {
  const std::scoped_lock lock(mutex_);
  return running_ || !queue_.empty();
}

void Engine::work() {
  Executor executor(options_.hang_timeout, locks_.host, interrupt_, observer_);
  while (const std::optional<PlannedJob> job = next_job(executor)) {
    observer_.started(job->job_id);
    const Outcome outcome = executor.execute(*job);
    {
      // Whoever hears that a job has ended must find its place free.
      const std::scoped_lock lock(mutex_);
      reporting_ = true;
    }
    observer_.finished(job->job_id, outcome);
  }
}

// A runner has a context on its GPU, so it must be gone before a command for the whole node starts.
void Engine::keep_runner_for_next_job(Executor& executor, std::unique_lock<std::mutex>& lock) {
  const auto idle_until = deadline_in(options_.idle_timeout);
  while (!closed_ && queue_.empty() && Clock::now() < idle_until &&
         !locks_.devices.is_wanted_alone())
    changed_.wait_until(lock, std::min(idle_until, deadline_in(kLockPollInterval)));
  if (closed_ || (!queue_.empty() && !locks_.devices.is_wanted_alone())) return;
  lock.unlock();
  executor.dismiss_runner();
  lock.lock();
}

std::optional<PlannedJob> Engine::next_job(Executor& executor) {
  std::unique_lock lock(mutex_);
  running_.reset();
  reporting_ = false;
  if (executor.has_runner()) keep_runner_for_next_job(executor, lock);
  if (!executor.has_runner()) turn_.reset();
  // A job stays in the queue until its turn has come.
  while (!closed_) {
    if (queue_.empty()) {
      turn_.reset();
      changed_.wait(lock);
      continue;
    }
    if (!turn_) turn_.emplace(locks_.devices, queue_.front().plan.device.kind != DeviceKind::node);
    if (turn_->wait(Seconds::zero())) break;
    changed_.wait_for(lock, kLockPollInterval);
  }
  if (closed_) return std::nullopt;

  PlannedJob job = std::move(queue_.front());
  queue_.pop_front();
  running_ = job.job_id;
  interrupt_.clear();
  return job;
}

}  // namespace vecbench
