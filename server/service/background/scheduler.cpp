#include "server/service/background/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/util/text.h"
#include "server/service/background/may_run_command.h"
#include "server/service/background/pause.h"
#include "server/service/log.h"

namespace vecbench {
namespace {

constexpr std::chrono::milliseconds kTick{50};
constexpr Seconds kMayRunTimeout{10};
constexpr Seconds kLatestFirstRun{60};
// Confirming runs are spaced, so that one brief disturbance cannot count three times.
constexpr Seconds kConfirmSpacing{2};
constexpr int kMaxConfirmingRuns = 4;
constexpr double kJitter = 0.1;
constexpr std::size_t kLongestReason = 1000;

// Returns all GPUs for the node, and none for a device that stands for itself.
std::vector<Device> gpus_used_on(Inventory& inventory, const std::string& device_id) {
  return is_node_id(device_id) ? inventory.gpus_of(inventory.node()) : std::vector<Device>();
}

void log_errors(auto work) {
  try {
    work();
  } catch (const std::exception& error) {
    log::warning(fmt::format("Scheduled runs: {}", error.what()));
  }
}

}  // namespace

JobRequest yielding_job(const std::string& device, const std::string& trigger,
                        const std::string& command) {
  return {.device = lower(device),
          .suite = command.empty() ? std::optional<std::string>(kHealthSuite) : std::nullopt,
          .benchmark = command.empty() ? Axis<std::string>() : std::vector{command},
          .labels = {{kTriggerLabel, trigger}},
          .yield = true,
          .confirm = false};
}

std::optional<Clock::time_point> next_confirming_run(const DeviceHealth& health, int runs_so_far) {
  if (!health.unsettled || runs_so_far >= kMaxConfirmingRuns) return std::nullopt;
  return deadline_in(kConfirmSpacing);
}

Scheduler::Scheduler(Service& service, ScheduleOptions options)
    : service_(service), options_(std::move(options)) {
  service_.jobs.take_ended();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    log_errors([&] { report_missing_gpus(true); });
    while (!stop.stop_requested()) {
      log_errors([&] { tick(stop); });
      std::this_thread::sleep_for(kTick);
    }
  });
}

void Scheduler::tick(const std::stop_token& stop) {
  if (!has_regular_runs_) plan_regular_runs();
  for (const std::string& job_id : service_.jobs.take_ended())
    log_errors([&] { on_job_ended(job_id); });
  // The run that has waited longest goes first, so that a frequent one cannot keep it out.
  std::multimap<Clock::time_point, Subject> due;
  for (const auto& [subject, schedule] : schedules_) {
    if (!schedule.job_id) {
      if (schedule.due() <= Clock::now()) due.emplace(schedule.due(), subject);
    } else if (const std::string id = *schedule.job_id;
               is_paused(options_.data) && !is_finished(service_.jobs.get(id).state)) {
      service_.jobs.cancel(id);
    }
  }
  for (const auto& [time, subject] : due) start(subject, schedules_[subject], stop);
}

// Schedules the GPUs once they are usable, or the CPU if the machine has no GPU.
void Scheduler::plan_regular_runs() {
  Inventory& inventory = service_.inventory;
  const auto has_schedule = [](const ConfiguredCommand& each) { return each.every.has_value(); };
  if (!options_.every && std::ranges::none_of(inventory.commands(), has_schedule)) return;
  const GpuDiscovery seen = inventory.gpus();
  if (seen.problem) return;
  const auto plan = [&](const Subject& subject, std::optional<Seconds> every) {
    if (!every) return;
    schedules_[subject].every = every;
    schedules_[subject].next_regular =
        random_time_in({}, std::min(kLatestFirstRun, *every * kJitter));
  };
  for (const auto& [device, alias] : inventory.with_cpu(seen.gpus)) {
    if (device.kind == DeviceKind::cpu && !seen.gpus.empty()) continue;
    plan({device.id}, options_.every);
    for (const ConfiguredCommand& command : inventory.commands()) {
      const bool is_for_node = command.scope == CommandScope::node;
      plan({is_for_node ? inventory.node().id : device.id, command.name}, command.every);
    }
  }
  has_regular_runs_ = true;
}

void Scheduler::on_job_ended(const std::string& job_id) {
  // The id is cleared first, so that a failed read cannot leave the device waiting for ever.
  const auto ours = std::ranges::find_if(
      schedules_, [&](const auto& entry) { return entry.second.job_id == job_id; });
  const bool is_ours = ours != schedules_.end();
  if (is_ours) ours->second.job_id.reset();

  const Job job = service_.jobs.get(job_id);
  if (job.error && job.error->code == ErrorCode::device_unavailable) report_missing_gpus(false);
  if (is_ours)
    record_skip(ours->first, job.error ? std::optional(job.error->detail) : std::nullopt);
  const ConfiguredCommand* command = service_.inventory.command_for(job.request);
  if (job.request.suite != kHealthSuite && command == nullptr) return;

  Schedule& schedule = schedules_[{job.device_id, command != nullptr ? command->name : ""}];
  schedule.next_confirming.reset();
  if (!is_ours) schedule.confirming_runs = 0;
  if (job.state == JobState::succeeded && (is_ours || job.request.confirm != false))
    plan_confirming_run(job, schedule);
}

void Scheduler::plan_confirming_run(const Job& job, Schedule& schedule) {
  if (!job.run) return;
  std::vector<Device> devices = gpus_used_on(service_.inventory, job.device_id);
  devices.insert(devices.begin(), job.run->device);
  for (const Device& device : devices) {
    const DeviceHealth health = service_.device_queries.device(device.id).verdict;
    // Repeating a command settles nothing if its figures are not those that are in doubt.
    if (job.run->command && health.measured_at != job.run->started_at) continue;
    schedule.next_confirming = next_confirming_run(health, schedule.confirming_runs);
    if (schedule.next_confirming) return;
  }
}

std::optional<std::string> Scheduler::refusal_for(const std::string& device_id,
                                                  const std::stop_token& stop) {
  std::optional<std::string> refusal;
  if (options_.may_run && !is_paused(options_.data)) {
    const auto gpus = gpus_used_on(service_.inventory, device_id);
    refusal =
        may_run_refusal(*options_.may_run, device_id, gpus, kMayRunTimeout, stuck_commands_, stop);
  }
  return is_paused(options_.data) ? "runs are paused" : refusal;
}

void Scheduler::start(const Subject& subject, Schedule& schedule, const std::stop_token& stop) {
  const auto& [device_id, command] = subject;
  // A run waits for our own jobs, which end soon. Any other obstacle skips the run.
  if (service_.jobs.has_work(device_id)) return;
  const bool is_confirming = std::exchange(schedule.next_confirming, std::nullopt).has_value();
  schedule.confirming_runs = is_confirming ? schedule.confirming_runs + 1 : 0;
  if (schedule.every && !is_confirming) {
    schedule.next_regular =
        random_time_in(*schedule.every * (1 - kJitter), *schedule.every * (1 + kJitter));
  }

  const std::optional<std::string> refusal = refusal_for(device_id, stop);
  if (stop.stop_requested()) return;
  if (refusal) {
    log::info(fmt::format("No {} run on {}: {}.", command.empty() ? kHealthSuite : command,
                          device_id, *refusal));
    record_skip(subject, fmt::format("No run, since {}.", *refusal));
    return;
  }
  const JobRequest request =
      yielding_job(device_id, is_confirming ? "confirm" : "schedule", command);
  const StartCheck check = may_run_again(
      options_.may_run, device_id, gpus_used_on(service_.inventory, device_id), kMayRunTimeout);
  schedule.job_id =
      service_.jobs.submit_order({request}, std::nullopt, std::nullopt, check).items.front().id;
}

// The inventory is read once, so after a failure it may still list a GPU that has gone.
void Scheduler::report_missing_gpus(bool trust_inventory) {
  const auto present = trust_inventory ? service_.inventory.gpus().gpus : std::vector<Device>();
  for (const Device& gpu : service_.liveness.report_missing_gpus(options_.node, present)) {
    log::warning(fmt::format("{} is missing.", gpu.id));
  }
}

void Scheduler::record_skip(const Subject& subject, const std::optional<std::string>& reason) {
  const std::scoped_lock lock(mutex_);
  skipped_.erase(subject);
  if (reason) skipped_.emplace(subject, SkippedRun{now(), reason->substr(0, kLongestReason)});
}

std::optional<SkippedRun> Scheduler::last_skipped(const std::string& device_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = skipped_.lower_bound({device_id});
  if (found == skipped_.end() || found->first.device_id != device_id) return std::nullopt;
  return found->second;
}

Clock::time_point Scheduler::random_time_in(Seconds from, Seconds to) {
  return deadline_in(from + (to - from) * std::uniform_real_distribution<>()(random_));
}

}  // namespace vecbench
