#include "engine/telemetry/process_watcher.h"

#include <fmt/core.h>

#include "engine/process/process_tree.h"
#include "schema/util/system_files.h"

namespace vecbench {
namespace {

// A process that we may not look into, such as one under sudo, may have the driver open too.
bool may_have_driver_open(pid_t pid) {
  const auto descriptors = list_directory(fmt::format("/proc/{}/fd", pid));
  return descriptors.empty() || std::ranges::any_of(descriptors, [](const auto& descriptor) {
           std::error_code ignored;
           const std::string file = std::filesystem::read_symlink(descriptor, ignored);
           return file.starts_with("/dev/nvidia") || file == "/dev/dxg";
         });
}

}  // namespace

std::optional<bool> ProcessWatcher::has_others(const Nvml::Users& users, int ancestor) {
  const auto count_unknown = [&] {
    return std::ranges::count_if(users.pids, [&](int pid) { return !own_.contains(pid); });
  };
  // Reading every process takes a while, so it is done only for a user that is new.
  const std::vector<pid_t> family =
      count_unknown() > 0 ? descendants_of(ancestor) : std::vector<pid_t>();
  for (const pid_t pid : family) {
    if (std::ranges::count(users.pids, pid) > 0) own_.insert(pid);
  }
  if (count_unknown() == 0) return users.is_complete ? std::optional(false) : std::nullopt;
  if (is_in_first_pid_namespace()) return true;
  // In a container the ids may be the host's, so there the processes are counted instead.
  const auto may_be_ours = std::ranges::count_if(
      family, [&](pid_t pid) { return own_.contains(pid) || may_have_driver_open(pid); });
  return std::ssize(users.pids) > may_be_ours ? std::optional(true) : std::nullopt;
}

}  // namespace vecbench
