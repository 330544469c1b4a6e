#include "server/service/background/may_run_command.h"

#include <fmt/core.h>

#include <system_error>

#include "engine/process/child_process.h"

namespace vecbench {
namespace {

std::optional<std::string> ask_may_run(const std::string& command, const std::string& device_id,
                                       Seconds limit, const StuckProcesses& stuck_processes,
                                       const std::stop_token& stop) {
  if (stuck_processes.are_too_many())
    return "earlier --may-run commands are still stuck in the kernel";
  // The id is an argument, so the shell never reads it as code.
  const std::string script = "export VECBENCH_DEVICE=\"$1\"\n" + command;
  try {
    ChildProcess shell({.program = "/bin/sh",
                        .arguments = {"sh", "-c", script, "sh", device_id},
                        .isolated = true},
                       stuck_processes);
    if (!shell.wait(limit, stop))
      return fmt::format("the --may-run command gave no answer within {:g} s", limit.count());
    const std::optional<int> status = shell.exit_status();
    if (!status) return "the --may-run command was killed";
    if (*status != 0) return fmt::format("the --may-run command exited with {}", *status);
    return std::nullopt;
  } catch (const std::system_error&) {
    return "the --may-run command could not be started";
  }
}

}  // namespace

std::optional<std::string> may_run_refusal(const std::string& command, const std::string& device_id,
                                           const std::vector<Device>& gpus, Seconds limit,
                                           const StuckProcesses& stuck_processes,
                                           const std::stop_token& stop) {
  if (gpus.empty()) return ask_may_run(command, device_id, limit, stuck_processes, stop);
  for (const Device& gpu : gpus) {
    if (auto refusal = ask_may_run(command, gpu.id, limit, stuck_processes, stop)) return refusal;
  }
  return std::nullopt;
}

StartCheck may_run_again(const std::optional<std::string>& command, const std::string& device_id,
                         std::vector<Device> gpus, Seconds limit) {
  constexpr Seconds kAnswerHoldsFor{1};
  if (!command) return {};
  return [command = *command, device_id, gpus = std::move(gpus), limit,
          holds_until = deadline_in(kAnswerHoldsFor)](const std::stop_token& stop) {
    return Clock::now() < holds_until
               ? std::nullopt
               : may_run_refusal(command, device_id, gpus, limit, StuckProcesses(), stop);
  };
}

}  // namespace vecbench
