#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "schema/model/run_verdict.h"
#include "server/analysis/peers.h"
#include "server/analysis/segment.h"

// Compares one figure of a run with its baseline at that time, its peers and its model.
namespace vecbench::analysis {

// A past baseline is estimated from this many runs, so that its cost does not grow with the
// history.
inline constexpr std::size_t kRunsInPastBaseline = 100;

// What is stored about the series of one measurement.
struct SeriesEvidence {
  std::int64_t id = 0;
  std::vector<std::pair<Timestamp, RunSpeed>> earlier;  // Its eligible runs, oldest first.
  Timestamp newest_at;                                  // The time of its newest eligible run.
  std::optional<PeerReference> peers;                   // As they are now.
  int peer_count = 0;
};

// A run, and what is known of its device.
struct RunContext {
  const Run& run;
  Device device;  // As the run describes it, with the gaps filled.
  Labels labels;
  std::vector<Finding> findings;  // All of the device's but the retracted ones, oldest first.
  const Policy& policy;
};

// Whether the run was made between the finding's first sighting and its last.
bool is_during(const Run& run, const Finding& finding);

// Returns the checks "history", "peers" and "expected" or, if the figure does not count, one check
// that says why.
std::vector<RunCheck> check_figure(const RunContext& context, const Measurement& m,
                                   const SeriesEvidence& series);

}  // namespace vecbench::analysis
