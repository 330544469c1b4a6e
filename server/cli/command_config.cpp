#include "server/cli/command_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/suites/suite.h"
#include "schema/util/enum_names.h"
#include "schema/util/ids.h"
#include "schema/util/normalized_name.h"
#include "schema/util/numbers.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"
#include "server/cli/paths.h"
#include "server/cli/toml_values.h"

namespace vecbench::cli {
namespace {

constexpr std::size_t kMostCommands = 64;
constexpr std::size_t kLongestCommandName = 64;
constexpr Seconds kShortestCommandInterval{0.1};

// These programs have a daemon start the processes that use the GPUs.
constexpr auto kClientsOfDaemons = std::to_array<std::string_view>({"dcgmi", "docker", "srun"});

// Returns a text that a program can be given, which ends at the first NUL.
std::string text_for_program(const toml::node& value, const std::string& source) {
  std::string text = text_of(value, source);
  if (text.find('\0') != std::string::npos) throw invalid(source, "must not hold a NUL character.");
  return text;
}

std::string read_command_name(const toml::node& value, const std::string& source) {
  std::string name = normalized_name(text_of(value, source));
  if (!is_id(name) || name.size() > kLongestCommandName) {
    throw invalid(source, "takes 1 to {} letters, digits and . _ : -, not {}.", kLongestCommandName,
                  quote(name));
  }
  if (Catalog::standard().find_family(name) != nullptr ||
      std::ranges::count(suites(), name, &Suite::name) > 0)
    throw invalid(source, "{} is that of a built-in benchmark or suite. Choose another.",
                  quote(name));
  return name;
}

std::vector<std::string> read_command_arguments(const toml::node& value,
                                                const std::string& source) {
  std::vector<std::string> arguments;
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& item : *list) arguments.push_back(text_for_program(item, source));
  }
  if (arguments.empty() || arguments.front().empty()) {
    throw invalid(source,
                  R"(must be a list of the program and its arguments, like ["nvbandwidth", "-j"]. )"
                  "It runs without a shell.");
  }
  arguments.front() = expand_tilde(arguments.front());
  return arguments;
}

std::map<std::string, std::string> read_command_variables(const toml::node& value,
                                                          const std::string& source) {
  const toml::table* table = value.as_table();
  if (table == nullptr) throw invalid(source, R"(must be a table, like { NCCL_DEBUG = "WARN" }.)");
  std::map<std::string, std::string> variables;
  for (const auto& [key, text] : *table) {
    const std::string name(key.str());
    if (!is_id(name))
      throw invalid(source, "has {}, which is no name for a variable.", quote(name));
    if (name == "CUDA_VISIBLE_DEVICES" || name == "CUDA_DEVICE_ORDER")
      throw invalid(source, "cannot set {}: figures would be stored under the wrong GPU.", name);
    variables[name] = text_for_program(text, source);
  }
  return variables;
}

std::string read_command_directory(const toml::node& value, const std::string& source) {
  const std::filesystem::path path = expand_tilde(text_for_program(value, source));
  if (!path.is_absolute()) throw invalid(source, "must be an absolute path.");
  return path;
}

struct CommandKey {
  std::string_view name;
  void (*read)(ConfiguredCommand& to, const toml::node& value, const std::string& source);
};

constexpr auto kCommandKeys = std::to_array<CommandKey>({
    {"name", [](auto& to, auto& v, auto& source) { to.name = read_command_name(v, source); }},
    {"command",
     [](auto& to, auto& v, auto& source) { to.arguments = read_command_arguments(v, source); }},
    {"scope",
     [](auto& to, auto& v, auto& source) {
       to.scope = parse_name<CommandScope>(source, text_of(v, source));
     }},
    {"every",
     [](auto& to, auto& v, auto& source) {
       to.every = parse_duration(source, text_of(v, source), kShortestCommandInterval,
                                 std::chrono::days(3650));
     }},
    {"timeout",
     [](auto& to, auto& v, auto& source) {
       to.timeout = parse_duration(source, text_of(v, source), kShortestTimeout, kLongestTimeout);
     }},
    {"env",
     [](auto& to, auto& v, auto& source) { to.variables = read_command_variables(v, source); }},
    {"directory",
     [](auto& to, auto& v, auto& source) { to.directory = read_command_directory(v, source); }},
    {"affects-health",
     [](auto& to, auto& v, auto& source) {
       to.affects_health = parse_switch(source, text_of(v, source));
     }},
    {"via-daemon", [](auto& to, auto& v,
                      auto& source) { to.via_daemon = parse_switch(source, text_of(v, source)); }},
});

ConfiguredCommand read_command_entry(const std::string& place, const toml::table& table) {
  std::array<std::string_view, kCommandKeys.size()> names;
  std::ranges::transform(kCommandKeys, names.begin(), &CommandKey::name);
  ConfiguredCommand command;
  std::set<std::string_view> seen;
  for (const auto& [key, value] : table) {
    const CommandKey& known = kCommandKeys.at(require_name(place + "key", key.str(), names));
    const std::string source = place + std::string(known.name);
    if (!seen.insert(known.name).second) throw invalid(source, "is given twice. Keep one.");
    known.read(command, value, source);
  }
  if (command.name.empty()) throw invalid(place + "name", "is missing.");
  if (command.arguments.empty()) throw invalid(place + "command", "is missing.");
  const std::string program = std::filesystem::path(command.arguments.front()).filename();
  if (!seen.contains("via-daemon"))
    command.via_daemon = std::ranges::count(kClientsOfDaemons, program) > 0;
  return command;
}

}  // namespace

std::vector<ConfiguredCommand> take_configured_commands(const std::string& file, toml::table& top) {
  if (top["benchmark"].is_table()) {
    throw invalid("In " + file + ", a benchmark",
                  "must begin with [[benchmark]], in double brackets.");
  }
  const toml::array* list = top["benchmark"].as_array();
  // Names under the same key set the flag --benchmark.
  if (list == nullptr || !list->is_array_of_tables()) return {};
  if (list->size() > kMostCommands)
    throw invalid(file, "has {} benchmarks; the most is {}.", list->size(), kMostCommands);
  std::vector<ConfiguredCommand> commands;
  for (const toml::node& entry : *list) {
    const std::string place =
        fmt::format("In {} at line {}, the benchmark's ", file, entry.source().begin.line);
    ConfiguredCommand command = read_command_entry(place, *entry.as_table());
    if (std::ranges::count(commands, command.name, &ConfiguredCommand::name) > 0)
      throw invalid(place + "name", "{} is used twice. Choose another.", quote(command.name));
    commands.push_back(std::move(command));
  }
  top.erase("benchmark");
  return commands;
}

}  // namespace vecbench::cli
