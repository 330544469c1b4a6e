#pragma once

#include "schema/model/run.h"

namespace vecbench::importing {

// If the run's device has a known peak, sets `percent_of_peak` for each pass over device memory
// whose bytes another tool counts as we do. A share that the tool gave itself is kept.
void add_percent_of_peak(Run& run);

}  // namespace vecbench::importing
