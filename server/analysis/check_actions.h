#pragma once

#include "schema/model/verdicts.h"

namespace vecbench::analysis {

// Gives an action to each of `vecbench check`'s own reasons against a pass, such as a missed
// deadline. Then gives each device, and the report, the action of its most serious reason. The
// healths must be final.
void add_actions(CheckReport& report);

// Does the same for one reason.
void add_missing_action(Reason& reason);

// Whether a reason of a host's `node` device counts in a check that runs none of its commands. Only
// an open finding does, and not that of too few GPUs, since `check` counts those afresh.
bool counts_in_check_of_host(const Reason& reason);

}  // namespace vecbench::analysis
