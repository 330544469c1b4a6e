#pragma once

#include <toml++/toml.h>

#include "engine/jobs/configured_command.h"

namespace vecbench::cli {

// Removes the [[benchmark]] entries from a configuration file's top table, and returns them. Any
// mistake throws a Problem that names the file and the line.
std::vector<ConfiguredCommand> take_configured_commands(const std::string& file, toml::table& top);

}  // namespace vecbench::cli
