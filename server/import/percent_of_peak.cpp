#include "server/import/percent_of_peak.h"

#include <cmath>

namespace vecbench::importing {
namespace {

bool counts_reads_and_writes(const SeriesKey& key) {
  if (key.unit != kBandwidthUnit) return false;
  return key.tool == "babelstream" || key.tool == "tutorial" ||
         (key.tool == "nvbench" && key.benchmark == "add") ||
         (key.tool == "bandwidthtest" && key.benchmark == "copy");
}

}  // namespace

void add_percent_of_peak(Run& run) {
  const double peak = run.device.peak_gb_per_s.value_or(0);
  if (peak <= 0) return;
  for (Measurement& m : run.measurements) {
    if (m.value && !m.percent_of_peak && counts_reads_and_writes(m.key))
      m.percent_of_peak = std::round(1e6 * *m.value / peak) / 1e4;
  }
}

}  // namespace vecbench::importing
