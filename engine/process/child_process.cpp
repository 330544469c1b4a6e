#include "engine/process/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

namespace vecbench {

std::string describe_exit(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return fmt::format("was killed by signal {}{}", WTERMSIG(wait_status),
                     name != nullptr ? fmt::format(" (SIG{})", name) : "");
}

// This uses posix_spawn, since CUDA does not survive a bare fork.
ChildProcess::ChildProcess(SpawnOptions options, StuckProcesses stuck_processes)
    : stuck_processes_(std::move(stuck_processes)), has_own_group_(options.isolated) {
  std::vector<char*> arguments(options.arguments.size() + 1);
  for (std::size_t i = 0; i < options.arguments.size(); ++i)
    arguments[i] = options.arguments[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (options.output) {
    posix_spawn_file_actions_adddup2(&files, *options.output, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  }
  if (options.errors) posix_spawn_file_actions_adddup2(&files, *options.errors, STDERR_FILENO);
  if (options.socket) posix_spawn_file_actions_adddup2(&files, *options.socket, kChildSocket);
  if (options.isolated) posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : options.blocked_signals) sigaddset(&signals, signal);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const int isolation = options.isolated ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP : 0;
  posix_spawnattr_setflags(&attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | isolation));

  const int error =
      posix_spawn(&pid_, options.program.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + options.program);
}

bool ChildProcess::wait(Seconds limit, const std::stop_token& stop) {
  const auto deadline = deadline_in(limit);
  while (!exit_text_) {
    int status = 0;
    const pid_t result = waitpid(pid_, &status, WNOHANG);
    if (result == 0) {
      if (Clock::now() >= deadline || stop.stop_requested()) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } else if (result < 0) {
      exit_text_ = "ended";  // SIGCHLD is ignored, so the status is lost.
    } else {
      if (WIFEXITED(status)) exit_status_ = WEXITSTATUS(status);
      exit_text_ = describe_exit(status);
    }
  }
  return true;
}

std::string ChildProcess::kill(Seconds limit) {
  if (!exit_text_) ::kill(has_own_group_ ? -pid_ : pid_, SIGKILL);
  if (!wait(limit)) abandon();
  return exit_text_.value_or("");
}

void ChildProcess::abandon() {
  exit_text_ = "is stuck in the kernel";
  stuck_processes_.adopt(pid_);
}

}  // namespace vecbench
