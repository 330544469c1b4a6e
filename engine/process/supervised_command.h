#pragma once

#include <map>

#include "engine/process/channel.h"
#include "engine/process/child_process.h"

namespace vecbench {

// Runs another program under a supervisor, and collects its output. None of the program's processes
// outlives this object or this process. Not thread-safe.
class SupervisedCommand {
 public:
  static constexpr std::size_t kMostOutputBytes = 16'000'000;  // On stdout and stderr together.

  // The program gets our environment without vecbench's own variables, and then `variables`. An
  // empty `directory` means ours. Throws std::system_error if no supervisor can be started.
  SupervisedCommand(const std::vector<std::string>& arguments,
                    const std::map<std::string, std::string>& variables,
                    const std::string& directory, const StuckProcesses& stuck_processes);
  ~SupervisedCommand() { stop(); }

  // Collects output for about this long, or until the program ends or has written too much. Once it
  // has ended, returns "" for success, or else a text such as "exited with status 1".
  std::optional<std::string> wait(Seconds time);

  // Ends all its processes, and returns within seconds even if one is stuck in the driver. What
  // they print meanwhile is dropped.
  void stop();

  [[nodiscard]] bool has_written_too_much() const {
    return output.size() + errors.size() > kMostOutputBytes;
  }
  // Returns the id of the process from which all the program's processes descend.
  [[nodiscard]] pid_t supervisor() const { return supervisor_->pid(); }

  std::string output;
  std::string errors;

 private:
  // Waits at most this long for output, and returns whether there was any.
  bool read_some(Seconds time);

  FileDescriptor output_pipe_;
  FileDescriptor error_pipe_;
  Channel channel_;
  std::unique_ptr<ChildProcess> supervisor_;
};

}  // namespace vecbench
