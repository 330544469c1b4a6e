#include "server/service/jobs/job_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/jobs/outcome.h"
#include "engine/jobs/plan.h"
#include "schema/codec/json.h"
#include "schema/util/enum_names.h"
#include "schema/util/ids.h"
#include "schema/util/problem.h"
#include "server/service/jobs/command_plan.h"
#include "server/service/log.h"
#include "server/store/devices.h"

namespace vecbench {
namespace {

constexpr Seconds kTimeToCancel{10};
constexpr Seconds kTimeForDriver{300};  // At boot the driver may come up after us.
constexpr const char* kShuttingDown = "The service is shutting down. Try again once it is back.";

// Returns what the order has beside its request, which is nothing for a plain job.
std::string selection_text(const JobOrder& order) {
  std::string text = order.hosts ? to_json(*order.hosts) : "";
  for (const auto& [name, values] : order.labels) text += to_json(name) + to_json(values);
  if (order.expires_in) text += fmt::format("{}", order.expires_in->count());
  return text;
}

std::vector<Job> new_jobs(const JobOrder& order, const JobTargets& targets,
                          const std::optional<std::string>& by) {
  std::vector<Job> jobs;
  const auto add = [&](const Device& device) -> Job& {
    return jobs.emplace_back(Job{.id = new_id("job"),
                                 .device_id = device.id,
                                 .created_at = now(),
                                 .request = order.request,
                                 .by = by});
  };
  for (const Device& device : targets.local) add(device);
  for (const Device& device : targets.on_nodes) {
    Job& job = add(device);
    job.host = device.host;
    job.expires_at = time_from_now(order.expires_in.value_or(kDefaultExpiry));
    job.waiting_for = "Its node has not fetched it yet, which it does with its next heartbeat.";
  }
  return jobs;
}

// Answers a repeated order. What it leaves out is as of now.
SubmittedJobs with_left_out(std::vector<Job> jobs, std::vector<LeftOut> left_out) {
  std::set<std::string> with_job;
  for (const Job& job : jobs) with_job.insert(job.device_id);
  std::erase_if(left_out, [&](const LeftOut& each) {
    return with_job.contains(each.device_id.value_or(""));
  });
  return {std::move(jobs), std::move(left_out)};
}

}  // namespace

JobService::JobService(store::Database& database, Inventory& inventory, const Catalog& catalog,
                       const EngineOptions& options, const analysis::Policy& policy,
                       Labels node_labels)
    : database_(database),
      inventory_(inventory),
      catalog_(catalog),
      options_(options),
      node_labels_(std::move(node_labels)),
      recorder_(database, policy),
      node_jobs_(database) {
  const JobError interrupted{ErrorCode::interrupted,
                             "vecbench was killed, or its machine went down, while the job ran. "
                             "Submit it again."};
  for (const Job& job :
       database_.read([](auto& db) { return store::jobs_in_state(db, JobState::running); })) {
    Run run = database_.read([&](auto& db) { return store::checkpointed_run(db, job.id); });
    recorder_.finish(job.id, make_outcome(std::move(run), interrupted, catalog_));
  }
}

void JobService::resume_queued() {
  to_resume_ = database_.read([](auto& db) { return store::jobs_in_state(db, JobState::queued); });
  std::erase_if(to_resume_, is_from_hub);  // HeldJobs decides when those may start.
  for (const Job& job : to_resume_) recorder_.follow(job.id);
  stop_waiting_for_gpus_ = deadline_in(kTimeForDriver);
  retry_resume();
}

void JobService::retry_resume() {
  std::erase_if(to_resume_, [&](const Job& job) {
    try {
      return resume(job);
    } catch (const Problem& problem) {
      log::debug(fmt::format("{} cannot be resumed yet. {}", job.id, problem.what()));
      return false;
    }
  });
}

Plan JobService::plan_for(const JobRequest& request, const Device& device) const {
  Plan plan = plan_command_or_benchmark(request, device, catalog_, inventory_);
  plan.labels.insert(node_labels_.begin(), node_labels_.end());
  if (plan.labels.size() > kMaxLabels) {
    throw invalid("labels", "come to {} with the node's own; the most is {}.", plan.labels.size(),
                  kMaxLabels);
  }
  return plan;
}

bool JobService::resume(const Job& job) {
  std::optional<Plan> plan;
  JobError error;
  // The CPU and the node are the same even if the node's name has changed, as a container's does.
  std::string name = is_cpu_id(job.device_id) ? "cpu" : job.device_id;
  if (is_node_id(name)) name = "node";
  if (name != "cpu" && Clock::now() < stop_waiting_for_gpus_ && inventory_.gpus().problem)
    return false;
  try {
    plan = plan_for(job.request, inventory_.select(name).front());
  } catch (const Problem& problem) {
    error = {
        problem.field() == "n" ? ErrorCode::insufficient_memory : ErrorCode::device_unavailable,
        fmt::format("After a restart: {}", problem.what())};
  }
  const std::scoped_lock lock(mutex_);
  if (!recorder_.progress(job.id)) return true;  // It was cancelled meanwhile.
  if (plan) {
    database_.write([&](store::Connection& db) { store::move_job(db, job.id, plan->device.id); });
    dispatch(job.id, std::move(*plan));
  } else {
    recorder_.finish(job.id, {error});
  }
  return true;
}

SubmittedJobs JobService::submit_order(const JobOrder& order, const std::optional<std::string>& key,
                                       const std::optional<std::string>& by,
                                       const StartCheck& start_check) {
  // A repeat gets its answer even if the device has gone since.
  if (auto earlier = jobs_for_key(order, key); !earlier.empty()) {
    if (!order.is_selection()) return {std::move(earlier)};
    return with_left_out(std::move(earlier), find_targets(database_, inventory_, order).left_out);
  }
  JobTargets targets = find_targets(database_, inventory_, order);
  if (order.expires_in && !order.is_selection() && targets.on_nodes.empty())
    throw invalid("expires_in_s", "is only for a job that a hub gives to a node.");
  std::map<std::string, Plan> plans;
  for (const Device& device : targets.local) {
    Plan plan = plan_for(order.request, device);
    plan.yields = plan.yields || order.is_selection();
    if (plan.command) plan.command->start_check = start_check;
    plans.emplace(device.id, std::move(plan));
  }

  const std::scoped_lock lock(mutex_);
  if (auto earlier = jobs_for_key(order, key); !earlier.empty())
    return with_left_out(std::move(earlier), std::move(targets.left_out));
  if (closed_) throw Problem(ProblemKind::unavailable, kShuttingDown);
  require_room(order, targets);
  const std::vector<Job> jobs = new_jobs(order, targets, by);
  if (jobs.empty()) throw nothing_selected(order, targets.left_out);
  node_jobs_.add(jobs, [&] {
    database_.write([&](store::Connection& db) {
      // A job that fails before its first measurement needs a device for its fault to belong to.
      for (const Device& device : targets.local) store::insert_new_device(db, device);
      for (const Job& job : jobs) store::insert_job(db, job, key);
      if (key) store::set_selection(db, jobs.front().id, selection_text(order));
    });
  });
  for (const Job& job : jobs) {
    if (!job.host) dispatch(job.id, std::move(plans.at(job.device_id)));
  }
  return {jobs, std::move(targets.left_out)};
}

void JobService::require_room(const JobOrder& order, JobTargets& targets) {
  std::optional<std::string> refusal;
  const auto leave_out = [&](const Device& device, const std::optional<std::string>& reason) {
    if (!reason) return false;
    targets.left_out.push_back({device.id, device.host, *reason});
    if (!refusal) refusal = reason;
    return true;
  };
  std::erase_if(targets.local, [&](const Device& device) {
    return !engine_for(device).has_room() &&
           leave_out(device, fmt::format("The queue of {} is full: it holds {}. Try again later, "
                                         "or cancel a job.",
                                         device.id, options_.queue_size));
  });
  std::erase_if(targets.on_nodes, [&](const Device& device) {
    return leave_out(device, node_jobs_.why_full(device, options_.queue_size));
  });
  if (refusal && (!order.is_selection() || (targets.local.empty() && targets.on_nodes.empty())))
    throw Problem(ProblemKind::queue_full, *refusal);
}

void JobService::release(const Job& job, const Device& device, const StartCheck& start_check) {
  Plan plan = plan_for(job.request, device);
  if (plan.command) plan.command->start_check = start_check;
  const std::scoped_lock lock(mutex_);
  if (closed_ || !recorder_.progress(job.id)) return;
  database_.write([&](store::Connection& db) { store::insert_new_device(db, device); });
  dispatch(job.id, std::move(plan));
}

void JobService::end_held(const std::string& id, const JobError& error) {
  const std::scoped_lock lock(mutex_);
  const Job job = get(id);
  if (job.state == JobState::queued && job.waiting_for) recorder_.finish(id, {error});
}

Job JobService::get(const std::string& id) {
  auto job = database_.read([&](auto& db) { return store::find_job(db, id); });
  if (!job) {
    throw Problem(ProblemKind::not_found,
                  fmt::format("There is no job {}. GET /api/v1/jobs lists them.", quote(id)), "id");
  }
  add_progress(*job);
  return std::move(*job);
}

Page<Job> JobService::list(const store::JobFilter& filter, const store::PageRequest& page) {
  Page<Job> jobs = database_.read([&](auto& db) { return store::list_jobs(db, filter, page); });
  for (Job& job : jobs.items) add_progress(job);
  return jobs;
}

Job JobService::cancel(const std::string& id) {
  {
    const std::scoped_lock lock(mutex_);
    Job job = get(id);
    if (job.state == JobState::cancelled) return job;
    if (is_finished(job.state)) {
      throw Problem(
          ProblemKind::conflict,
          fmt::format("{} has already {}, so there is nothing to cancel.", id, name_of(job.state)));
    }
    const auto record = [&] {
      recorder_.finish(id,
                       {JobError{ErrorCode::cancelled, "The job was cancelled before it ran."}});
    };
    const auto engine = engines_.find(job.device_id);
    if (job.host) {
      node_jobs_.cancel(id);
    } else {
      engine == engines_.end() ? record() : engine->second.cancel(id, record);
    }
  }
  wait(id, deadline_in(kTimeToCancel));
  return get(id);
}

void JobService::cancel_unless_ended(const std::string& id) {
  try {
    cancel(id);
  } catch (const Problem& problem) {
    if (problem.kind() != ProblemKind::conflict && problem.kind() != ProblemKind::not_found) throw;
  }
}

std::optional<std::string> JobService::unavailable_reason() const {
  if (closed_) return kShuttingDown;
  const auto storage_error = database_.storage_error();
  return storage_error ? storage_error : recorder_.write_error();
}

bool JobService::has_work(const std::string& device_id) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(std::array{device_id, inventory_.node().id}, [&](const auto& id) {
    const auto engine = engines_.find(id);
    return engine != engines_.end() && engine->second.has_work();
  });
}

void JobService::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (auto& [device_id, engine] : engines_) engine.close();
}

bool JobService::is_busy() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(engines_, [](const auto& entry) { return entry.second.is_busy(); });
}

void JobService::stop() {
  close();
  const std::scoped_lock lock(mutex_);
  for (auto& [device_id, engine] : engines_) engine.interrupt();
  recorder_.give_up();
  engines_.clear();
  recorder_.close();
  node_jobs_.close();
}

Engine& JobService::engine_for(const Device& device) {
  return engines_.try_emplace(device.id, options_, locks_, recorder_).first->second;
}

void JobService::dispatch(const std::string& id, Plan plan) {
  log::info(fmt::format("{} queued for {}", id, plan.device.id));
  recorder_.follow(id);
  Engine& engine = engine_for(plan.device);
  engine.enqueue({id, std::move(plan)});
}

std::vector<Job> JobService::jobs_for_key(const JobOrder& order,
                                          const std::optional<std::string>& key) {
  if (!key) return {};
  std::vector<Job> jobs = database_.read([&](auto& db) { return store::jobs_with_key(db, *key); });
  if (jobs.empty()) return jobs;
  const std::string selection =
      database_.read([&](auto& db) { return store::selection_of(db, jobs.front().id); });
  if (jobs.front().request != order.request || selection != selection_text(order)) {
    throw Problem(ProblemKind::conflict,
                  fmt::format("Idempotency-Key {} was used for {}, which had another body. Send "
                              "that body, or use a new key.",
                              quote(*key), jobs.front().id),
                  "Idempotency-Key");
  }
  for (Job& job : jobs) add_progress(job);
  return jobs;
}

void JobService::add_progress(Job& job) const {
  if (job.state != JobState::running) return;
  if (job.host) {
    node_jobs_.add_progress(job);
  } else {
    // If it ended since it was read, its work is done.
    job.progress = recorder_.progress(job.id).value_or(Progress{1});
  }
}

}  // namespace vecbench
