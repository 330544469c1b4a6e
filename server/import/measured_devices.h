#pragma once

#include "server/import/tool_output.h"

namespace vecbench::importing {

// Gives each draft its device from `options.measured_on`. A GPU that is none of those loses its
// results, and `skipped` says so.
void assign_measured_devices(ToolOutput& output, const ImportOptions& options,
                             std::vector<std::string>& skipped);

}  // namespace vecbench::importing
