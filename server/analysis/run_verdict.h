#pragma once

#include <optional>
#include <span>

#include "server/analysis/figure_checks.h"

namespace vecbench::analysis {

// Says whether a run is good. `series` has an entry for each measurement, which is absent for that
// of another device. docs/run-verdict.md gives the rules.
RunVerdict judge_run(const RunContext& context,
                     std::span<const std::optional<SeriesEvidence>> series);

}  // namespace vecbench::analysis
