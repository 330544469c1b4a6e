#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/model/request.h"
#include "schema/util/time.h"

namespace vecbench {

enum class CommandScope : std::uint8_t { gpu, node };
constexpr auto names_of(CommandScope /*tag*/) {
  return std::to_array<std::string_view>({"gpu", "node"});
}

// A [[benchmark]] of the configuration file: another program that is run as a job.
struct ConfiguredCommand {
  static constexpr Seconds kDefaultTimeout{600};

  std::string name;                    // In lower case and with _ for -, as a job's names are.
  std::vector<std::string> arguments;  // The first is the program.
  CommandScope scope = CommandScope::gpu;
  std::optional<Seconds> every;
  Seconds timeout = kDefaultTimeout;
  std::map<std::string, std::string> variables;
  std::string directory;               // Empty for vecbench's own.
  std::optional<bool> affects_health;  // If set, it overrules what each figure says.
  bool via_daemon = false;  // Whether the processes that use the GPUs are not its descendants.
};

// Returns the one benchmark that the request names, or "" if it names none or several.
inline std::string sole_benchmark(const JobRequest& request) {
  return request.benchmark && request.benchmark->size() == 1 ? request.benchmark->front() : "";
}

}  // namespace vecbench
