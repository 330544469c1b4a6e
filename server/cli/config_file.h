#pragma once

#include "server/analysis/policy.h"
#include "server/cli/settings.h"

namespace vecbench::cli {

// Adds the command's settings from a TOML file. Keys in the command's own section override those at
// the top. Other commands' keys are checked but not used. Every command gets the file's [[rule]]
// and [[benchmark]] entries. Any mistake in the file throws a Problem.
void add_config_file(const std::filesystem::path& file, CommandName command, Settings& settings);

// Reads the file for --expected, which has a TOML table for each GPU model.
std::vector<analysis::Expectation> read_expectations(const std::filesystem::path& file);

}  // namespace vecbench::cli
