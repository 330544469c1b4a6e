#include "server/service/background/held_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "schema/codec/json.h"
#include "schema/codec/request_bodies.h"
#include "schema/model/job_order.h"
#include "schema/util/ids.h"
#include "schema/util/text.h"
#include "server/service/background/may_run_command.h"
#include "server/service/background/pause.h"
#include "server/service/log.h"
#include "server/store/node_jobs.h"
#include "server/store/upstream.h"

namespace vecbench {
namespace {

constexpr Seconds kTimeForMayRun{10};
constexpr std::size_t kLongestReportedText = 1000;
constexpr const char* kPausedReason = "Runs are paused on its node.";

// Whatever the hub asks, the job gives way to other processes, and `pause` waits for it to stop.
JobRequest request_for_node(const AssignedJob& assigned) {
  JobRequest request = assigned.request;
  request.device = lower(assigned.device_id);
  request.yield = true;
  request.labels[kTriggerLabel] = "hub";
  return request;
}

bool is_waiting(const Job& job) { return job.state == JobState::queued && job.waiting_for; }

std::optional<std::string> cut_for_report(const std::optional<std::string>& text) {
  return text ? std::optional(text->substr(0, kLongestReportedText)) : std::nullopt;
}

// Returns the job's device, or nothing while the GPUs cannot be used. Throws a Problem for a job
// that this node would not have accepted from a client of its own.
std::optional<Device> check_held_job(Service& service, const Job& job) {
  if (!is_cpu_id(job.device_id) && service.inventory.gpus().problem) return std::nullopt;
  auto device = service.inventory.find(job.device_id);
  if (!device || device->id != job.device_id)
    throw invalid("device", "{} is not in this node.", job.device_id);
  service.jobs.plan_for(parse_job_request(to_json(job.request)), *device);
  return device;
}

}  // namespace

HeldJobs::HeldJobs(Service& service, ScheduleOptions options)
    : service_(service),
      options_(std::move(options)),
      ids_(service.database.read(store::reported_jobs)) {
  // A job that was about to start when the service stopped must be looked at again.
  for (const Job& job : held()) {
    if (job.state != JobState::queued) continue;
    service_.jobs.hold(job.id);
    if (!job.waiting_for) set_waiting_for(job, "Its node has restarted.");
  }
}

bool HeldJobs::is_paused() const { return vecbench::is_paused(options_.data); }

std::vector<Job> HeldJobs::held() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> ids = ids_;
  lock.unlock();
  std::vector<Job> jobs;
  for (const std::string& id : ids) {
    try {
      jobs.push_back(service_.jobs.get(id));
    } catch (const Problem& problem) {
      if (problem.kind() != ProblemKind::not_found) throw;
    }
  }
  return jobs;
}

void HeldJobs::receive(const HeartbeatReply& reply) {
  const std::scoped_lock receiving(receive_mutex_);
  for (const std::string& id : reply.cancelled_jobs) forget(id);
  for (const AssignedJob& assigned : reply.jobs) take(assigned);
}

void HeldJobs::take(const AssignedJob& assigned) {
  const std::string& id = assigned.id;
  if (!is_id(id) || !is_id(assigned.device_id)) return;
  if (const std::scoped_lock lock(mutex_);
      ids_.size() >= kMostJobsOnNode || std::ranges::count(ids_, id) > 0)
    return;
  const Job job{
      .id = id,
      .device_id = assigned.device_id,
      .created_at = now(),
      .request = request_for_node(assigned),
      .expires_at = time_from_now(std::clamp(assigned.expires_in, Seconds::zero(), kLongestExpiry)),
      .waiting_for = "Its node is checking that the device is free."};
  std::optional<Job> known;
  service_.database.write([&](store::Connection& db) {
    // A hub that was restored from a backup may send a job that has run. It is only reported again.
    known = store::find_job(db, id);
    if (!known) store::insert_job(db, job, std::nullopt);
    if (!known || is_from_hub(*known)) store::set_reported(db, id, true);
  });
  if (known && !is_from_hub(*known)) return;
  if (!known) {
    service_.jobs.hold(id);
    log::info(fmt::format("{} came from the hub", id));
  }
  const std::scoped_lock lock(mutex_);
  ids_.push_back(id);
  ++taken_;
}

void HeldJobs::forget(const std::string& id) {
  if (const std::scoped_lock lock(mutex_); std::ranges::count(ids_, id) == 0) return;
  service_.jobs.cancel_unless_ended(id);
  service_.database.write([&](store::Connection& db) { store::set_reported(db, id, false); });
  const std::scoped_lock lock(mutex_);
  std::erase(ids_, id);
  stopped_by_pause_.erase(id);
}

std::vector<JobReport> HeldJobs::reports() {
  std::vector<JobReport> reports;
  for (const Job& job : held()) reports.push_back(report_on(job));
  return reports;
}

JobReport HeldJobs::report_on(const Job& job) {
  JobReport report{job.id,
                   job.state,
                   {job.progress.fraction, cut_for_report(job.progress.step)},
                   cut_for_report(job.waiting_for),
                   job.error};
  if (const std::scoped_lock lock(mutex_);
      job.state == JobState::cancelled && stopped_by_pause_.contains(job.id))
    report.error = JobError{ErrorCode::yielded, "Runs were paused on its node, so it gave way."};
  if (job.run) report.run_id = job.run->id;
  // The hub waits for the run that a report names, so one that will not arrive is not named.
  const auto refusal = service_.database.read([&](store::Connection& db) {
    return job.run && store::is_refused(db, job.run->id) ? store::refused_runs_of(db, job.device_id)
                                                         : std::nullopt;
  });
  if (job.run && refusal) {
    report.state = JobState::failed;
    report.error =
        JobError{ErrorCode::internal,
                 fmt::format("Its run {} is on its node, but has not reached the hub. {}",
                             job.run->id, refusal->reason)};
    report.run_id.reset();
  }
  if (report.error) report.error->detail = report.error->detail.substr(0, kLongestReportedText);
  return report;
}

void HeldJobs::set_waiting_for(const Job& job, const std::optional<std::string>& reason) {
  if (job.waiting_for == reason) return;
  service_.database.write(
      [&](store::Connection& db) { store::set_waiting_for(db, job.id, reason); });
}

std::optional<std::string> HeldJobs::obstacle_for(const Device& device, IdleSensorReader& sensors,
                                                  const std::stop_token& stop) {
  if (is_paused()) return kPausedReason;
  if (service_.jobs.has_work(device.id)) return kBehindOtherJob;
  const std::vector<Device> gpus = service_.inventory.gpus_of(device);
  if (options_.may_run) {
    if (const auto refusal = may_run_refusal(*options_.may_run, device.id, gpus, kTimeForMayRun,
                                             stuck_commands_, stop))
      return fmt::format("On its node, {}.", *refusal);
  }
  for (const IdleGpuReading& reading : sensors.read(gpus, stop)) {
    if (reading.readings.in_use == true) return "The GPU is in use by another process.";
  }
  return std::nullopt;
}

void HeldJobs::start_waiting(IdleSensorReader& sensors, const std::stop_token& stop) {
  // A device that is not free is asked about once, however many jobs wait for it.
  std::map<std::string, std::optional<std::string>> obstacles;
  for (const Job& job : held()) {
    if (!is_waiting(job) || job.expires_at <= now()) continue;
    std::optional<Device> device;
    try {
      device = check_held_job(service_, job);
    } catch (const Problem& problem) {
      service_.jobs.end_held(job.id, {problem.field() == "n" ? ErrorCode::insufficient_memory
                                                             : ErrorCode::device_unavailable,
                                      fmt::format("Its node refused it: {}", problem.what())});
      continue;
    }
    std::optional<std::string>& obstacle = obstacles[job.device_id];
    if (!obstacle)
      obstacle = device ? obstacle_for(*device, sensors, stop) : service_.inventory.gpus().problem;
    if (stop.stop_requested()) return;
    if (!device || obstacle) {
      set_waiting_for(job, obstacle.value_or("The GPU cannot be used yet."));
      continue;
    }
    // From here on `vecbench pause` waits for the job, so a pause is either seen now or stops it.
    set_waiting_for(job, std::nullopt);
    if (is_paused()) {
      set_waiting_for({.id = job.id}, kPausedReason);
    } else {
      service_.jobs.release(job, *device,
                            may_run_again(options_.may_run, device->id,
                                          service_.inventory.gpus_of(*device), kTimeForMayRun));
    }
  }
}

void HeldJobs::enforce_limits() {
  for (const Job& job : held()) {
    if (is_waiting(job) && job.expires_at <= now())
      service_.jobs.end_held(job.id, expiry_error(job.waiting_for));
    if (is_finished(job.state) || is_waiting(job) || !is_paused()) continue;
    {
      const std::scoped_lock lock(mutex_);
      stopped_by_pause_.insert(job.id);
    }
    service_.jobs.cancel_unless_ended(job.id);
  }
}

void drop_held_jobs(Service& service) {
  for (const std::string& id : service.database.read(store::reported_jobs)) {
    service.jobs.cancel_unless_ended(id);
    service.database.write([&](store::Connection& db) { store::set_reported(db, id, false); });
  }
}

}  // namespace vecbench
