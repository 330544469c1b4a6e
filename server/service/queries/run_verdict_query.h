#pragma once

#include <string>

#include "schema/model/run_verdict.h"
#include "server/analysis/policy.h"
#include "server/store/sqlite.h"

namespace vecbench {

// Gathers what is stored about a run's device and series, and has the run judged. An unknown run
// throws a Problem.
RunVerdict verdict_of_run(store::Connection& db, const std::string& id,
                          const analysis::Policy& policy);

}  // namespace vecbench
