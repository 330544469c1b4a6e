#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/process/stuck_processes.h"
#include "schema/util/time.h"

namespace vecbench {

inline constexpr int kChildSocket = 3;  // The descriptor at which a child finds its socket.

// How to start a child process. Its stdin is /dev/null, and it shares our environment.
struct SpawnOptions {
  std::string program;                 // A path.
  std::vector<std::string> arguments;  // The first is the program's name.
  std::optional<int> output;           // The descriptor for its stdout, instead of /dev/null.
  std::optional<int> errors;           // The descriptor for its stderr, instead of ours.
  std::optional<int> socket;           // The descriptor that becomes its kChildSocket.
  std::vector<int> blocked_signals;
  // Gives the child its own process group and the default action for SIGPIPE, and closes its
  // descriptors above stderr, including `socket`.
  bool isolated = false;
};

// Says how a process ended, such as "exited with status 1", given the status from waitpid().
std::string describe_exit(int wait_status);

// A child process that is killed and reaped without ever blocking for long. Not thread-safe.
class ChildProcess {
 public:
  // Throws std::system_error if the program cannot be started.
  ChildProcess(SpawnOptions options, StuckProcesses stuck_processes);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(Seconds::zero()); }

  // Waits until the child ends, the time is up or a stop is requested. Returns whether it ended.
  bool wait(Seconds limit, const std::stop_token& stop = {});

  // Sends SIGKILL to a running child, and to its group if it is isolated. If it outlives `limit`,
  // StuckProcesses reaps it later. Returns how it ended, such as "exited with status 1".
  std::string kill(Seconds limit);

  // Leaves a running child to StuckProcesses, without killing it.
  void abandon();

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Returns the exit status once wait() or kill() has seen the child exit. A signal gives none.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

 private:
  StuckProcesses stuck_processes_;
  bool has_own_group_;
  pid_t pid_ = -1;
  std::optional<std::string> exit_text_;
  std::optional<int> exit_status_;
};

}  // namespace vecbench
