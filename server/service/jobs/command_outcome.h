#pragma once

#include "engine/jobs/command_job.h"

namespace vecbench {

// Turns what a configured command printed into a run for each device that it covers, and decides
// how its job ended. It never throws.
Outcome command_outcome(const ConfiguredCommand& command, const CommandResult& result);

}  // namespace vecbench
