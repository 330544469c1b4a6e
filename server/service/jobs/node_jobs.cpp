#include "server/service/jobs/node_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/model/job_order.h"
#include "schema/util/ids.h"
#include "schema/util/text.h"
#include "server/service/log.h"
#include "server/store/jobs.h"
#include "server/store/runs.h"

namespace vecbench {
namespace {

constexpr std::size_t kMostNodeJobs = 50'000;
constexpr std::size_t kMostEndedAtOnce = 500;
constexpr std::chrono::days kTimeForRunToArrive{3};  // It is longer than any job.
constexpr int kReportsMissed = 5;
constexpr Seconds kShortestReportTimeout{15};  // A node's service may take this long to restart.

void end_job(Job& job, const std::optional<JobError>& error) {
  job.state = state_after(error);
  job.error = error;
  job.finished_at = now();
  if (!error) job.progress.fraction = 1;
}

void mark_running(Job& job) {
  job.state = JobState::running;
  job.started_at = job.started_at.value_or(now());
  job.waiting_for.reset();
}

// A job ends only once its run is here, so that whoever waits for it also sees the verdict.
void end_with_run(store::Database& database, Job& job, const JobReport& report,
                  const std::string& run_id) {
  mark_running(job);
  job.progress = {report.progress.fraction, "waiting for its run to arrive"};
  auto run = database.read([&](auto& db) { return store::find_run(db, run_id); });
  if (!run) {
    if (std::max(job.expires_at, job.started_at) < now() - kTimeForRunToArrive)
      end_job(job, JobError{ErrorCode::internal, "Its run never arrived from its node."});
    return;
  }
  // A command for a whole node may have measured only its GPUs.
  if (run->job_id != job.id ||
      (run->device.id != job.device_id && node_device(run->device.host).id != job.device_id)) {
    end_job(job, JobError{ErrorCode::internal, "Its node reported the run of another job."});
    return;
  }
  end_job(job, report.error ? report.error : run->error);
  job.run = std::move(run);
}

void apply_report(store::Database& database, Job& job, const JobReport& report) {
  if (report.state == JobState::queued) {
    // A report may be overtaken by a newer one.
    if (job.state == JobState::queued && report.waiting_for) job.waiting_for = report.waiting_for;
  } else if (report.state == JobState::running) {
    mark_running(job);
    job.progress = report.progress;
  } else if (report.run_id) {
    end_with_run(database, job, report, *report.run_id);
  } else {
    end_job(job, report.error.value_or(
                     JobError{ErrorCode::internal, "Its node ended it without a result."}));
  }
}

// Whether the heartbeat is from the service that would run the device's jobs. A heartbeat without
// devices only carries reports.
bool speaks_for(const Heartbeat& heartbeat, const std::string& device_id) {
  if (is_cpu_id(device_id)) return !heartbeat.devices.empty() || heartbeat.problem.has_value();
  return std::ranges::any_of(
      heartbeat.devices, [&](const DeviceHeartbeat& beat) { return beat.device.id == device_id; });
}

// Decides about a job that its node does not hold. Returns whether to send it.
bool offer(Job& job, const Heartbeat& heartbeat) {
  if (!speaks_for(heartbeat, job.device_id)) return false;
  if (!heartbeat.accepts_jobs) {
    end_job(job, JobError{ErrorCode::device_unavailable,
                          "Its node no longer accepts jobs. Start it with --accept-jobs."});
  } else if (job.state == JobState::running) {
    end_job(job, JobError{ErrorCode::interrupted, "Its node has lost it. Submit it again."});
  } else if (job.expires_at <= now()) {
    end_job(job, expiry_error(job.waiting_for));
  }
  return !is_finished(job.state);
}

bool differs_on_disk(const store::NodeJob& a, const store::NodeJob& b) {
  return a.job.state != b.job.state || a.job.waiting_for != b.job.waiting_for ||
         a.report_timeout != b.report_timeout;
}

void assign(store::Connection& db, const std::string& id, HeartbeatReply& reply) {
  const auto job = store::find_job(db, id);
  if (!job) return;
  reply.jobs.push_back({id, job->device_id, job->request, job->expires_at.value_or(now()) - now()});
}

void save_node_job(store::Connection& db, const store::NodeJob& entry) {
  // The row must still be unfinished for finish_job(), which alone ends it.
  store::NodeJob row = entry;
  if (is_finished(row.job.state)) row.job.state = JobState::running;
  store::update_node_job(db, row);
  if (!is_finished(entry.job.state) || !store::finish_job(db, entry.job)) return;
  if (const auto& run = entry.job.run)
    store::attach_run(db, entry.job.id, store::run_seq(db, run->id));
}

}  // namespace

NodeJobs::NodeJobs(store::Database& database) : database_(database) {
  for (const store::NodeJob& job : database.read(store::unfinished_node_jobs)) remember(job);
}

void NodeJobs::remember(const store::NodeJob& job) {
  const std::scoped_lock lock(mutex_);
  entries_.emplace(job.job.id, Entry{job, Clock::now()});
  ids_by_host_.emplace(lower(job.job.host.value_or("")), job.job.id);
}

std::vector<NodeJobs::Entry> NodeJobs::jobs_on(const std::string& host) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry> found;
  for (auto [each, end] = ids_by_host_.equal_range(lower(host)); each != end; ++each)
    found.push_back(entries_.at(each->second));
  return found;
}

std::optional<std::string> NodeJobs::why_full(const Device& device, std::size_t queue_size) const {
  const auto unfinished = std::ranges::count_if(
      jobs_on(device.host), [&](const Entry& each) { return each.job.device_id == device.id; });
  // As in an engine's queue, the job that is first in line does not count.
  if (static_cast<std::size_t>(unfinished) > queue_size) {
    return fmt::format("The queue of {} is full: it holds {}. Try again later, or cancel a job.",
                       device.id, queue_size);
  }
  const std::scoped_lock lock(mutex_);
  if (entries_.size() < kMostNodeJobs) return std::nullopt;
  return fmt::format("{} jobs are waiting for nodes. Try again later.", entries_.size());
}

void NodeJobs::add(std::span<const Job> jobs, const std::function<void()>& save) {
  const std::scoped_lock changing(change_mutex_);
  save();
  for (Job job : jobs) {
    job.request = {};
    if (job.host) remember({std::move(job)});
  }
}

void NodeJobs::exchange(const Heartbeat& heartbeat, HeartbeatReply& reply) {
  // A command's heartbeat, or a service's farewell, says nothing about jobs.
  if (!heartbeat.host || !heartbeat.interval || heartbeat.stopping || heartbeat.leaving) return;
  if (heartbeat.jobs.empty() && jobs_on(*heartbeat.host).empty()) return;

  const std::scoped_lock changing(change_mutex_);
  std::vector<Entry> changed;
  std::vector<Entry> unchanged;
  std::vector<std::string> to_send;
  std::set<std::string> unfinished;
  // Only this host's jobs are looked at, so a report on any other changes nothing.
  for (const Entry& before : jobs_on(*heartbeat.host)) {
    Entry entry = before;
    const auto report = std::ranges::find(heartbeat.jobs, entry.job.id, &JobReport::id);
    bool is_held = report != heartbeat.jobs.end();
    if (is_held) {
      apply_report(database_, entry.job, *report);
    } else if (offer(entry.job, heartbeat) &&
               heartbeat.jobs.size() + to_send.size() < kMostJobsOnNode) {
      to_send.push_back(entry.job.id);
      is_held = true;
    }
    if (is_held) {
      entry.heard_at = Clock::now();
      entry.report_timeout = std::max(kShortestReportTimeout, kReportsMissed * *heartbeat.interval);
    }
    if (!is_finished(entry.job.state)) unfinished.insert(entry.job.id);
    std::vector<Entry>& list = differs_on_disk(entry, before) ? changed : unchanged;
    list.push_back(std::move(entry));
  }
  commit(changed, unchanged);
  for (const std::string& id : to_send) database_.read([&](auto& db) { assign(db, id, reply); });
  for (const JobReport& report : heartbeat.jobs) {
    if (!unfinished.contains(report.id)) reply.cancelled_jobs.push_back(report.id);
  }
}

void NodeJobs::cancel(const std::string& id) {
  const std::scoped_lock changing(change_mutex_);
  std::vector<Entry> changed;
  if (const std::scoped_lock lock(mutex_); entries_.contains(id))
    changed.push_back(entries_.at(id));
  for (Entry& entry : changed)
    end_job(entry.job, JobError{ErrorCode::cancelled, "The job was cancelled at the hub."});
  commit(changed);
}

bool NodeJobs::is_overdue(const Entry& entry, Timestamp wall, Clock::time_point steady) const {
  const Seconds timeout = entry.report_timeout.value_or(Seconds::zero());
  // While we could not hear it, the node may have run the job in time.
  if (steady - outage_at_ < timeout) return false;
  return entry.job.state == JobState::queued ? entry.job.expires_at <= wall
                                             : steady - entry.heard_at > timeout;
}

void NodeJobs::end_overdue() {
  const std::scoped_lock changing(change_mutex_);
  std::vector<Entry> overdue;
  {
    const ClockReading present;
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : entries_) {
      if (is_overdue(entry, present.wall, present.steady)) overdue.push_back(entry);
      if (overdue.size() == kMostEndedAtOnce) break;
    }
  }
  const JobError lost{ErrorCode::interrupted,
                      "Its node stopped reporting while the job ran. Submit it again."};
  for (Entry& entry : overdue) {
    Job& job = entry.job;
    end_job(job, job.state == JobState::queued ? expiry_error(job.waiting_for) : lost);
  }
  commit(overdue);
}

void NodeJobs::note_outage() {
  const std::scoped_lock lock(mutex_);
  outage_at_ = Clock::now();
}

void NodeJobs::commit(const std::vector<Entry>& changed, const std::vector<Entry>& unchanged) {
  if (!changed.empty()) {
    database_.write([&](store::Connection& db) {
      for (const Entry& entry : changed) save_node_job(db, entry);
    });
  }
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : unchanged) entries_[entry.job.id] = entry;
  for (const Entry& entry : changed) {
    const Job& job = entry.job;
    entries_[job.id] = entry;
    if (!is_finished(job.state)) continue;
    log::info(fmt::format("{} {}", job.id, name_of(job.state)));
    entries_.erase(job.id);
    auto [each, end] = ids_by_host_.equal_range(lower(job.host.value_or("")));
    while (each != end) each = each->second == job.id ? ids_by_host_.erase(each) : std::next(each);
    ended_.notify_all();
  }
}

void NodeJobs::add_progress(Job& job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(job.id);
  if (found != entries_.end()) job.progress = found->second.job.progress;
}

bool NodeJobs::wait(const std::string& id, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return ended_.wait_until(lock, deadline, [&] { return closed_ || !entries_.contains(id); });
}

void NodeJobs::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  ended_.notify_all();
}

}  // namespace vecbench
