#include "server/cli/config_file.h"

#include <fmt/core.h>

#include <set>

#include "schema/util/enum_names.h"
#include "schema/util/problem.h"
#include "server/cli/command_config.h"
#include "server/cli/rule_config.h"
#include "server/cli/toml_values.h"
#include "server/cli/webhook_config.h"

namespace vecbench::cli {
namespace {

// `section` is absent at the top of the file.
void add_table(const std::string& file, const toml::table& table,
               std::optional<CommandName> section, CommandName command, Settings& settings) {
  std::set<std::string_view> seen;
  for (const auto& [key, value] : table) {
    if (!section && value.is_table()) continue;
    const std::vector<std::string_view> names = flag_names(section);
    const std::string_view name = names[require_name("In " + file + ", the key", key.str(), names)];
    const std::string source = fmt::format("{} in {}", name, file);
    if (!seen.insert(name).second) throw invalid(source, "is given twice. Keep one.");
    for (const Flag& flag : flags()) {
      if (flag.is_explicit && !section) continue;
      if (flag.name == name && section.value_or(command) == command && flag.belongs_to(command)) {
        settings.add(flag, texts_of(value, source), source);
      }
    }
  }
}

}  // namespace

void add_config_file(const std::filesystem::path& file, CommandName command, Settings& settings) {
  toml::table top = parse_toml_file(file);
  settings.webhook_entries = take_webhook_entries(file, top);
  settings.commands = take_configured_commands(file, top);
  settings.rule_overrides = take_rule_overrides(file, top);
  for (const auto& [key, value] : top) {
    if (const toml::table* table = value.as_table()) {
      const auto section =
          parse_name<CommandName>("In " + file.string() + ", the section", key.str());
      add_table(file, *table, section, command, settings);
    }
  }
  add_table(file, top, std::nullopt, command, settings);
}

std::vector<analysis::Expectation> read_expectations(const std::filesystem::path& file) {
  std::vector<analysis::Expectation> expectations;
  for (const auto& [model, entry] : parse_toml_file(file)) {
    const toml::table* table = entry.as_table();
    const double percent = table != nullptr ? (*table)["percent_of_peak"].value_or(0.0) : 0;
    const std::string source = table != nullptr ? (*table)["source"].value_or("") : "";
    const bool is_percentage = percent > 1 && percent <= 100;
    if (!is_percentage || source.empty() || table->size() != 2) {
      throw invalid(
          fmt::format("In {}, {}", file.string(), quote(model.str())),
          R"(must be a table with just percent_of_peak (over 1, up to 100) and source = "...".)");
    }
    expectations.push_back({std::string(model.str()), percent, source});
  }
  return expectations;
}

}  // namespace vecbench::cli
