#pragma once

#include "engine/catalog/catalog.h"

namespace vecbench {

// How a job ended.
struct Outcome {
  std::optional<JobError> error;
  std::optional<Run> run;       // There is none if no measurement was finished.
  std::vector<Run> other_runs;  // What a configured command measured of further devices.
};

// Builds a job's outcome from its run. `stop` is the error that cut it short, if any. A wrong
// result outranks that error, so that cancelling a job cannot hide one.
Outcome make_outcome(Run run, std::optional<JobError> stop, const Catalog& catalog);

}  // namespace vecbench
