#include "engine/process/supervisor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>

#include "engine/process/channel.h"
#include "engine/process/child_process.h"
#include "engine/process/process_tree.h"
#include "schema/codec/json.h"
#include "schema/util/text.h"

// The supervisor is two processes, a parent and its child, and each is a subreaper: an orphan among
// its descendants becomes its child. So no process gets away by forking twice or by setsid(), and
// if either of the two is killed, the other cleans up. They have one thread, so they may fork.
namespace vecbench {
namespace {

constexpr Seconds kPoll{0.02};
// Launchers such as mpirun and srun pass SIGTERM on to processes that we cannot reach.
constexpr Seconds kTimeToTerminate{0.5};
// A child such as `tee` may still be passing on the last lines of a command that has ended.
constexpr Seconds kTimeToFlush{0.1};

struct Launch {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string directory;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

void reset_signals() {
  // sigaction() refuses glibc's own two signals, which posix_spawn() has set to be ignored. For the
  // system call, zeros mean the default action.
  const std::array<std::uint64_t, 4> default_action{};
  for (int signal = 1; signal < NSIG; ++signal)
    syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, NSIG / 8);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void become_command(Launch& launch, Channel& channel) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  reset_signals();
  // If memory runs out, the kernel should kill the benchmark, not the service or someone's work.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  fcntl(kChildSocket, F_SETFD, FD_CLOEXEC);
  const std::vector<char*> arguments = pointers_to(launch.arguments);
  std::vector<char*> environment = pointers_to(launch.environment);
  environ = environment.data();  // The program is looked for in the command's own PATH.
  const bool is_in_place = launch.directory.empty() || chdir(launch.directory.c_str()) == 0;
  if (is_in_place) execvp(arguments.front(), arguments.data());
  const std::string cause = std::generic_category().message(errno);
  channel.send(fmt::format("could not be started: {}: {}",
                           quote(is_in_place ? launch.arguments.front() : launch.directory),
                           cause));
  _exit(127);
}

// Reaps the children that have ended, and returns whether any is left.
bool reap_children() {
  pid_t reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
  }
  return reaped == 0;
}

// Only children and their groups are signalled, since the id of any other process may be reused
// at any moment. Deeper ones become children in their turn.
void signal_children(int signal) {
  std::set<pid_t> groups = {getpgrp(), -1};
  for (const pid_t child : children_of(getpid())) {
    const pid_t group = getpgid(child);
    if (groups.insert(group).second) kill(-group, signal);
    if (group == getpgrp()) kill(child, signal);
  }
}

void end_descendants() {
  if (!reap_children()) return;
  signal_children(SIGTERM);
  const auto deadline = deadline_in(kTimeToTerminate);
  while (reap_children()) {
    if (Clock::now() >= deadline) signal_children(SIGKILL);
    std::this_thread::sleep_for(kPoll);
  }
}

// Returns when the command has ended, vecbench has hung up, or the outer supervisor has died.
void await_command(pid_t command, pid_t outer, Channel& channel) {
  while (getppid() == outer) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);
    if (ended == command) {
      channel.send(status == 0 ? "" : describe_exit(status));
      if (reap_children()) std::this_thread::sleep_for(kTimeToFlush);
      return;
    }
    if (ended <= 0 && channel.receive(deadline_in(kPoll)).status == Received::Status::closed)
      return;
  }
}

void supervise(pid_t outer, Channel& channel) {
  Launch launch{from_json<std::vector<std::string>>(channel.receive().line),
                from_json<std::vector<std::string>>(channel.receive().line),
                from_json<std::string>(channel.receive().line)};
  check_syscall(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot supervise a command");
  const pid_t command = check_syscall(fork(), "cannot start a command");
  if (command == 0) become_command(launch, channel);
  await_command(command, outer, channel);
}

}  // namespace

int run_supervisor() {
  if (struct stat status{}; fstat(kChildSocket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fputs("vecbench: only vecbench itself starts a supervisor. Try `vecbench run`.\n", stderr);
    return 2;
  }
  Channel channel{FileDescriptor(kChildSocket)};
  closefrom(kChildSocket + 1);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  // Neither a signal to vecbench's process group nor `pkill vecbench` must keep us from cleaning
  // up.
  check_syscall(setsid(), "cannot supervise a command");
  prctl(PR_SET_NAME, "supervisor");
  check_syscall(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot supervise a command");

  const pid_t outer = getpid();
  if (const pid_t inner = check_syscall(fork(), "cannot supervise a command"); inner == 0) {
    supervise(outer, channel);
  } else {
    channel = Channel();
    waitpid(inner, nullptr, 0);
  }
  end_descendants();
  return 0;
}

}  // namespace vecbench
