#include "engine/jobs/command_job.h"

#include <fmt/core.h>

#include <future>

#include "engine/backends/cpu/host.h"
#include "engine/measuring/failure.h"
#include "engine/process/supervised_command.h"
#include "schema/util/ids.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

constexpr Seconds kPollInterval{0.02};

// Throws a Failure if the check refuses. An interrupt ends the wait for its answer.
void pass_start_check(const StartCheck& check, const Interrupt& interrupt) {
  if (!check) return;
  std::stop_source stop;  // NOLINT(misc-const-correctness): request_stop() is not const.
  auto answer = std::async(std::launch::async, check, stop.get_token());
  while (answer.wait_for(kPollInterval) != std::future_status::ready) {
    if (interrupt.reason()) stop.request_stop();
  }
  if (const auto reason = interrupt.reason()) throw Failure(reason->code, reason->detail);
  if (const auto refusal = answer.get()) {
    throw Failure(ErrorCode::yielded,
                  fmt::format("When its turn came, {}, so the job gave way.", *refusal));
  }
}

// Runs one command beside the sensors of its GPUs. Each step throws a Failure to end the job.
class CommandJob {
 public:
  CommandJob(const Plan& plan, const CommandPlan& command, const Interrupt& interrupt)
      : plan_(plan), command_(command.configured), gpus_(command.gpus), interrupt_(interrupt) {}

  void start(const StuckProcesses& stuck_processes) {
    if (stuck_processes.are_too_many()) {
      throw Failure(ErrorCode::device_unavailable,
                    "Processes of earlier jobs could not be ended, so no more are started.");
    }
    sensors_ = std::make_unique<CommandSensors>(gpus_, stuck_processes, interrupt_.descriptor());
    throw_if_stopped("{} is in use by another process, so it was left alone.");
    auto variables = command_.variables;
    if (command_.scope == CommandScope::gpu)
      variables["CUDA_VISIBLE_DEVICES"] = gpus_.empty() ? "" : gpus_.front().id;
    process_ = std::make_unique<SupervisedCommand>(command_.arguments, variables,
                                                   command_.directory, stuck_processes);
  }

  // Returns as SupervisedCommand::wait() does.
  std::string await_end() {
    for (const auto deadline = deadline_in(plan_.timeout);;) {
      const std::optional<std::string> ending = process_->wait(kPollInterval);
      if (process_->has_written_too_much()) {
        throw Failure(
            ErrorCode::command_failed,
            fmt::format("The command {} wrote more than {} of output, and was ended.",
                        command_.name, format_bytes(SupervisedCommand::kMostOutputBytes)));
      }
      if (ending) return *ending;
      sensors_->sample(command_.via_daemon ? std::nullopt : std::optional(process_->supervisor()));
      throw_if_stopped("Another process came to use {}, so the job gave way.");
      if (Clock::now() < deadline) continue;
      throw Failure(ErrorCode::timeout,
                    fmt::format("The command {} reached its timeout of {:g} s, and was ended.",
                                command_.name, plan_.timeout.count()));
    }
  }

  // Ends whatever is left, and fills in the result as far as the job came.
  void finish(CommandResult& result) {
    if (process_) {
      process_->stop();
      result.output = std::move(process_->output);
      result.errors = std::move(process_->errors);
    }
    if (!sensors_) return;
    try {
      if (process_ && (result.has_ended_itself || !interrupt_.reason())) sensors_->finish();
    } catch (const std::exception& exception) {
      if (!result.error) result.error = error_from(exception);
    }
    result.gpus = sensors_->results();
  }

 private:
  void throw_if_stopped(fmt::format_string<const std::string&> why_it_yields) const {
    if (const auto reason = interrupt_.reason()) throw Failure(reason->code, reason->detail);
    if (const auto gpu = sensors_->contended_gpu(); gpu && plan_.yields)
      throw Failure(ErrorCode::yielded, fmt::format(why_it_yields, *gpu));
  }

  const Plan& plan_;
  const ConfiguredCommand& command_;
  const std::vector<Device>& gpus_;
  const Interrupt& interrupt_;
  std::unique_ptr<CommandSensors> sensors_;
  std::unique_ptr<SupervisedCommand> process_;
};

}  // namespace

CommandResult run_command_job(const PlannedJob& job, const CommandPlan& command,
                              const Interrupt& interrupt, const StuckProcesses& stuck_processes) {
  const std::string& name = command.configured.name;
  CommandResult result{.run = {.id = new_id("run"),
                               .job_id = job.job_id,
                               .started_at = now(),
                               .device = job.plan.device,
                               .environment = cpu::host_environment(),
                               .labels = job.plan.labels,
                               .command = name}};
  CommandJob running(job.plan, command, interrupt);
  try {
    pass_start_check(command.start_check, interrupt);
    running.start(stuck_processes);
    const std::string ending = running.await_end();
    result.has_ended_itself = true;
    if (!ending.empty())
      result.error = {ErrorCode::command_failed, fmt::format("The command {} {}.", name, ending)};
  } catch (const std::exception& exception) {
    result.error = error_from(exception);
  }
  running.finish(result);
  result.run.finished_at = now();
  return result;
}

}  // namespace vecbench
