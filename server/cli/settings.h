#pragma once

#include <filesystem>
#include <map>

#include "engine/jobs/configured_command.h"
#include "schema/model/rule.h"
#include "schema/util/time.h"
#include "server/cli/flags.h"

namespace vecbench::cli {

// Parses true or false, yes or no, on or off, or 1 or 0.
bool parse_switch(const std::string& field, std::string_view text);

// The flags of one command, merged from the command line, the environment and the configuration
// file. Flags are named without their dashes. A bad value throws a Problem that names its source.
class Settings {
 public:
  // Add the source with the highest precedence first. A later value of the same flag is ignored,
  // except that NAME=TEXT pairs are merged.
  void add(const Flag& flag, const std::vector<std::string>& values, const std::string& source);

  [[nodiscard]] bool has(std::string_view name) const { return settings_.contains(name); }
  // Returns "--listen", "VECBENCH_LISTEN" or "listen in FILE", for messages. The flag must be set.
  [[nodiscard]] const std::string& source(std::string_view name) const {
    return settings_.at(name).source;
  }

  // These return nothing, an empty list or false for a flag that is not set.
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
  [[nodiscard]] bool is_on(std::string_view name) const;
  [[nodiscard]] std::optional<std::filesystem::path> path(std::string_view name) const;
  [[nodiscard]] std::optional<Seconds> duration(std::string_view name, Seconds lowest = {}) const;
  // Returns parser(source, text, more...), or nothing if the flag is not set.
  auto parse(std::string_view name, auto parser, auto... more) const {
    const auto value = text(name);
    return value ? std::optional(parser(source(name), *value, more...)) : std::nullopt;
  }

  std::vector<std::string> operands;         // The arguments that are not flags.
  std::vector<RuleOverride> rule_overrides;  // Only the configuration file has these.
  std::vector<Settings> webhook_entries;     // Its [[webhook]] entries.
  std::vector<ConfiguredCommand> commands;   // Its [[benchmark]] entries.

 private:
  struct Setting {
    std::vector<std::string> values;
    std::string source;
  };

  std::map<std::string_view, Setting> settings_;
};

}  // namespace vecbench::cli
