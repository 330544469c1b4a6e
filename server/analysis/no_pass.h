#pragma once

#include <algorithm>

#include "schema/model/run.h"
#include "schema/model/tool_verdict.h"

namespace vecbench::analysis {

// Whether the tool that measured the series did not pass this run. While such a run is its newest,
// the series cannot make the device healthy, though its findings count as ever.
inline bool is_no_pass(const Run& run, const SeriesKey& key) {
  return std::ranges::any_of(run.measurements, [&](const Measurement& m) {
    return m.has_note(kNoPassNote) && m.key == key;
  });
}

}  // namespace vecbench::analysis
