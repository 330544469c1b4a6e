#pragma once

#include <string>

#include "schema/model/run.h"

namespace vecbench::cli {

// Returns the tables that `vecbench run` prints for a run. `remark` is a sentence to add at the
// end.
std::string format_run(const Run& run, const std::optional<std::string>& remark);

// Formats the run of `run --kernel`, with each kernel's registers and occupancy.
std::string format_ladder(const Run& run);

}  // namespace vecbench::cli
