#include "engine/jobs/executor.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "engine/jobs/command_job.h"
#include "engine/measuring/failure.h"
#include "schema/util/ids.h"

namespace vecbench {
namespace {

// Filling or checking a large array is one long step, even on a slow and busy machine.
constexpr Seconds kSilencePerGigabyte{2};
constexpr Seconds kSlice{0.25};
constexpr Seconds kLockSlice{0.05};

}  // namespace

Outcome Executor::execute(const PlannedJob& job) {
  const Plan& plan = job.plan;
  if (plan.command) return execute_command(job, *plan.command);
  Execution execution{.job = job,
                      .deadline = deadline_in(plan.timeout),
                      .run = {.id = new_id("run"),
                              .job_id = job.job_id,
                              .started_at = now(),
                              .labels = plan.labels,
                              .seed = plan.cases.front().seed,
                              .suite = plan.suite}};
  std::optional<JobError> stop;
  if (plan.yields) dismiss_runner();  // Its own context would look like another's.
  try {
    open(execution);
    for (const BenchmarkCase& item : plan.cases) {
      std::vector<Measurement> results = measure(execution, item);
      if (&item != &plan.cases.back()) checkpoint(execution, results);
      std::ranges::move(results, std::back_inserter(execution.run.measurements));
      ++execution.cases_done;
    }
    add_status(execution);
  } catch (const std::exception& exception) {
    stop = error_from(exception);
    std::ranges::move(execution.partial, std::back_inserter(execution.run.measurements));
    if (runner_) runner_->kill();
    runner_.reset();
  }
  execution.run.finished_at = now();
  if (plan.yields) dismiss_runner();
  return make_outcome(std::move(execution.run), std::move(stop), plan.catalog);
}

Outcome Executor::execute_command(const PlannedJob& job, const CommandPlan& command) {
  dismiss_runner();  // Its context would take memory from the command, and look like contention.
  observer_.progressed(job.job_id, {0, "running " + command.configured.name});
  return command.read_result(command.configured,
                             run_command_job(job, command, interrupt_, stuck_processes_));
}

void Executor::open(Execution& execution) {
  report(execution, 0, "opening the device");
  const auto ask = [&] {
    if (!runner_) runner_ = std::make_unique<RunnerProcess>(stuck_processes_);
    runner_->channel().send(
        to_line(Command{.open = execution.job.plan.device, .yields = execution.job.plan.yields}));
    Reply reply = next_reply(execution, hang_timeout_);
    if (!reply.opened) throw Failure(ErrorCode::internal, "The runner answered out of turn.");
    execution.run.device = std::move(reply.opened->device);
    execution.run.environment = std::move(reply.opened->environment);
  };
  const bool reused = has_runner();
  try {
    ask();
  } catch (const Failure& failure) {
    // A runner that died while idle is no fault of this job.
    if (!reused || failure.error().code != ErrorCode::runner_crashed) throw;
    runner_.reset();
    ask();
  }
}

std::vector<Measurement> Executor::measure(Execution& execution, const BenchmarkCase& item) {
  const Family& family = execution.job.plan.catalog.family(item.benchmark);
  std::optional<HostLock::Ticket> ticket;
  if (family.uses_host(item)) await_host_lock(execution, ticket.emplace(host_lock_));

  const Seconds silence_limit =
      hang_timeout_ + kSilencePerGigabyte * family.memory_needed(item) / 1e9;
  execution.step = "preparing " + family.describe(item);
  runner_->channel().send(to_line(Command{.measure = item}));
  std::vector<Measurement> results;
  while (true) {
    Reply reply = next_reply(execution, silence_limit);
    if (reply.measurement) {
      execution.partial.clear();
      results.insert(results.begin(), std::move(*reply.measurement));
      return results;
    }
    if (reply.further) results.push_back(std::move(*reply.further));
    if (reply.partial) {
      results.insert(results.begin(), std::move(*reply.partial));
      execution.partial = std::exchange(results, {});
      checkpoint(execution, execution.partial);
    }
    if (reply.progress) {
      report(execution, reply.progress->fraction,
             fmt::format("{} {}", reply.progress->step.value_or(""), family.describe(item)));
    }
  }
}

// The status is slow to read, so a job reads it once, when all its work is over. It then also shows
// what that work did to the card.
void Executor::add_status(Execution& execution) {
  for (Measurement& measurement : std::views::reverse(execution.run.measurements)) {
    if (!measurement.telemetry) continue;
    execution.step = "reading the GPU's status";
    runner_->channel().send(to_line(Command{.add_status = measurement.telemetry}));
    Reply reply = next_reply(execution, hang_timeout_);
    if (reply.with_status) measurement.telemetry = std::move(reply.with_status);
    return;
  }
}

void Executor::checkpoint(Execution& execution, const std::vector<Measurement>& results) {
  std::vector<Measurement> earlier = std::exchange(execution.run.measurements, results);
  observer_.checkpoint(execution.job.job_id, earlier.size(), execution.run);
  execution.run.measurements = std::move(earlier);
}

// The wait is another job's doing, so it does not count toward this one's timeout.
void Executor::await_host_lock(Execution& execution, HostLock::Ticket& ticket) {
  const auto start = Clock::now();
  while (!ticket.wait(kLockSlice)) {
    report(execution, 0, "waiting for its turn at the host");
    throw_if_interrupted();
  }
  execution.deadline += Clock::now() - start;
}

void Executor::report(Execution& execution, double fraction_of_case, std::string step) {
  execution.step = std::move(step);
  const double done = execution.cases_done + fraction_of_case;
  observer_.progressed(
      execution.job.job_id,
      {done / static_cast<double>(execution.job.plan.cases.size()), execution.step});
}

void Executor::throw_if_interrupted() const {
  if (const auto reason = interrupt_.reason()) throw Failure(reason->code, reason->detail);
}

Reply Executor::next_reply(const Execution& execution, Seconds silence_limit) {
  // The wait is counted in slices, so that time in which this process was suspended is left out.
  Received received{Received::Status::timed_out};
  for (Seconds left = silence_limit;
       received.status == Received::Status::timed_out && left > Seconds::zero(); left -= kSlice) {
    const auto deadline = std::min(execution.deadline, deadline_in(kSlice));
    received = runner_->channel().receive(deadline, interrupt_.descriptor());
  }
  switch (received.status) {
    case Received::Status::line:
      break;
    case Received::Status::woken:
      throw_if_interrupted();
      break;
    case Received::Status::closed:
      throw Failure(ErrorCode::runner_crashed,
                    fmt::format("The runner {} while {}.", runner_->kill(), execution.step));
    case Received::Status::timed_out:
      if (Clock::now() >= execution.deadline) {
        throw Failure(
            ErrorCode::timeout,
            fmt::format("The job reached its timeout of {:g} s while {}. Raise timeout_s, "
                        "or ask for less.",
                        execution.job.plan.timeout.count(), execution.step));
      }
      throw Failure(ErrorCode::runner_hung,
                    fmt::format("The runner gave no sign of life for {:.1f} s while {}, and was "
                                "killed.",
                                silence_limit.count(), execution.step));
  }
  Reply reply = parse_reply(received.line);
  if (reply.failure) {
    throw Failure(reply.failure->code,
                  fmt::format("While {}: {}", execution.step, reply.failure->detail));
  }
  return reply;
}

}  // namespace vecbench
