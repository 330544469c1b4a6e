#include "engine/process/supervised_command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "engine/process/supervisor.h"
#include "schema/codec/json.h"

namespace vecbench {
namespace {

constexpr Seconds kTimeToEnd{8};
constexpr Seconds kMoment{0.001};
constexpr const char* kCannotStart = "cannot start a command";

// Returns the end for writing.
FileDescriptor make_pipe(FileDescriptor& reading_end) {
  std::array<int, 2> ends{};
  check_syscall(pipe2(ends.data(), O_CLOEXEC), kCannotStart);
  reading_end = FileDescriptor(ends[0]);
  return FileDescriptor(ends[1]);
}

// vecbench's variables may name its tokens, or hold a webhook's secret URL.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char* const* each = environ; *each != nullptr; ++each) {
    const std::string entry = *each;
    if (!entry.starts_with("VECBENCH_") && !variables.contains(entry.substr(0, entry.find('='))))
      entries.push_back(entry);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

// Appends what the pipe holds, and closes it at its end.
void read_pipe(FileDescriptor& pipe, std::string& text) {
  std::array<char, 65536> chunk{};
  const ssize_t count = read(pipe.get(), chunk.data(), chunk.size());
  if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
  if (count == 0) pipe = FileDescriptor();
}

}  // namespace

SupervisedCommand::SupervisedCommand(const std::vector<std::string>& arguments,
                                     const std::map<std::string, std::string>& variables,
                                     const std::string& directory,
                                     const StuckProcesses& stuck_processes) {
  std::array<int, 2> ends{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), kCannotStart);
  channel_ = Channel(FileDescriptor(ends[0]));
  {
    const FileDescriptor socket(ends[1]);
    const FileDescriptor their_output = make_pipe(output_pipe_);
    const FileDescriptor their_errors = make_pipe(error_pipe_);
    const SpawnOptions options{.program = "/proc/self/exe",
                               .arguments = {"supervisor", std::string(kSupervisorCommand)},
                               .output = their_output.get(),
                               .errors = their_errors.get(),
                               .socket = socket.get(),
                               .blocked_signals = {SIGINT, SIGTERM, SIGHUP}};
    supervisor_ = std::make_unique<ChildProcess>(options, stuck_processes);
  }
  channel_.send(to_json(arguments));
  channel_.send(to_json(environment_with(variables)));
  channel_.send(to_json(directory));
}

bool SupervisedCommand::read_some(Seconds time) {
  std::array<pollfd, 2> pipes = {{{output_pipe_.get(), POLLIN, 0}, {error_pipe_.get(), POLLIN, 0}}};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(time, Seconds::zero()));
  if (poll(pipes.data(), pipes.size(), static_cast<int>(wait.count())) <= 0) return false;
  if (pipes[0].revents != 0) read_pipe(output_pipe_, output);
  if (pipes[1].revents != 0) read_pipe(error_pipe_, errors);
  return true;
}

std::optional<std::string> SupervisedCommand::wait(Seconds time) {
  const auto deadline = deadline_in(time);
  while (!has_written_too_much() && Clock::now() < deadline) read_some(deadline - Clock::now());
  Received received = channel_.receive(deadline_in(kMoment));
  if (received.status == Received::Status::timed_out) return std::nullopt;
  // Its children may go on writing until the supervisor has ended them.
  for (const auto end = deadline_in(kTimeToEnd); !has_written_too_much() && Clock::now() < end;) {
    if (!read_some(kMoment) && supervisor_->wait(Seconds::zero()) && !read_some({})) break;
  }
  if (received.status == Received::Status::closed) return "lost its supervisor, and was ended";
  return std::move(received.line);
}

void SupervisedCommand::stop() {
  channel_ = Channel();
  const std::size_t output_size = output.size();
  const std::size_t error_size = errors.size();
  // The pipes are still read, so that a process that prints as it cleans up can do so.
  for (const auto end = deadline_in(kTimeToEnd); !supervisor_->wait(Seconds::zero());) {
    // The supervisor is left to go on, since the process that it waits for may yet end.
    if (Clock::now() >= end) supervisor_->abandon();
    read_some(kMoment);
    output.resize(output_size);
    errors.resize(error_size);
  }
}

}  // namespace vecbench
