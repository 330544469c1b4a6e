#pragma once

#include "server/import/import.h"

namespace vecbench {

struct CommandOutput {
  Imported imported;
  // Why a list could not be read. The runs then have only what is needed to keep the verdicts.
  std::optional<std::string> problem;
};

// Reads what a configured command printed: {"measurements":[...]} among any other lines, or a
// format that import_runs() knows. `options` must have `measured_on`, `host` and `started_at`. The
// first form gives one run, of the device `subject`. Output without results throws a Problem.
CommandOutput read_command_output(std::string_view output, const ImportOptions& options,
                                  const Device& subject);

}  // namespace vecbench
