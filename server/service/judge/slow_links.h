#pragma once

#include "server/service/judge/finding_writer.h"

namespace vecbench {

// Gives the findings of slow links between GPUs to the devices at fault: see
// server/analysis/slow_links.h. `judged` are the series of links that have just been judged. Call
// it once their regressions and outliers are recorded. It reads other links only if one is slow.
void assign_slow_links(FindingWriter& writer, const std::vector<std::int64_t>& judged);

}  // namespace vecbench
