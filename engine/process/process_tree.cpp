#include "engine/process/process_tree.h"

#include <map>
#include <sstream>

#include "schema/util/system_files.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

std::map<pid_t, std::vector<pid_t>> children_by_parent() {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const std::filesystem::path& folder : list_directory("/proc")) {
    const std::string name = folder.filename();
    if (!all_digits(name)) continue;
    // The line is "PID (NAME) STATE PARENT ...", and the name may hold brackets itself.
    const std::string line = read_text(folder / "stat");
    std::istringstream rest(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (rest >> state >> parent) children[parent].push_back(std::stoi(name));
  }
  return children;
}

}  // namespace

std::vector<pid_t> children_of(pid_t parent) { return children_by_parent()[parent]; }

std::vector<pid_t> descendants_of(pid_t ancestor) {
  auto children = children_by_parent();
  std::vector<pid_t> found = {ancestor};
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (const auto entry = children.extract(found[i]))
      found.insert(found.end(), entry.mapped().begin(), entry.mapped().end());
  }
  found.erase(found.begin());
  return found;
}

bool is_in_first_pid_namespace() {
  std::error_code ignored;
  // Linux gives the first namespace this fixed number, PROC_PID_INIT_INO.
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored) == "pid:[4026531836]";
}

}  // namespace vecbench
