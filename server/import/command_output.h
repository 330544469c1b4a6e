#pragma once

#include "server/import/import.h"

namespace vecbench {

// Reads what a configured command printed: {"measurements":[...]} among any other lines, or a
// format that import_runs() knows. `options` must have `measured_on`, `host` and `started_at`. The
// first form gives one run, of the device `subject`. Output without results throws a Problem.
Imported read_command_output(std::string_view output, const ImportOptions& options,
                             const Device& subject);

}  // namespace vecbench
