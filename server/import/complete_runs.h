#pragma once

#include "server/import/tool_output.h"

namespace vecbench::importing {

// Gives each draft its device, time and id, and adds it to `imported` as a run. Throws a Problem
// that names every option which is missing or contradicts the file. `known` may be null.
void complete_runs(std::vector<ToolOutput> outputs, const ImportOptions& options,
                   KnownDevices* known, Imported& imported);

}  // namespace vecbench::importing
