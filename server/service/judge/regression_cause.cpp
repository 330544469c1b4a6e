#include "server/service/judge/regression_cause.h"

#include <algorithm>

#include "server/analysis/cause.h"
#include "server/analysis/onset.h"
#include "server/analysis/robust_statistics.h"
#include "server/service/map_to_vector.h"
#include "server/store/eligible_points.h"
#include "server/store/host_facts.h"

namespace vecbench {
namespace {

// The row ids of two runs between which a regression began.
struct RunsAroundOnset {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

std::vector<store::EligiblePoint> points_around(store::Connection& db,
                                                const store::SeriesRow& series,
                                                const analysis::RegressionEpisode& episode) {
  std::size_t left = analysis::kOnsetRunsBefore;
  auto points = store::eligible_points_backwards(
      db, series, [&](const auto&) { return --left > 0; },
      episode.noticed.time + Timestamp::duration(1));
  std::ranges::reverse(points);
  for (auto& point :
       store::next_eligible_points(db, series, episode.noticed.time, analysis::kOnsetRunsAfter)) {
    if (point.time <= episode.last.time) points.push_back(std::move(point));
  }
  return points;
}

RunsAroundOnset runs_around_onset(FindingWriter& writer, const store::SeriesRow& series,
                                  const analysis::RegressionEpisode& episode) {
  const double min_effect =
      analysis::log_drop(analysis::min_effect_of(series.key, series.traits, writer.policy));
  const RunsAroundOnset detected{episode.before.run, episode.onset.run};
  if (analysis::has_clear_onset(episode, min_effect)) return detected;

  const auto points = points_around(writer.db, series, episode);
  const auto place_of = [&](const analysis::RunRef& run) {
    return static_cast<std::size_t>(
        std::ranges::find(points, run.run, &store::EligiblePoint::run_seq) - points.begin());
  };
  const std::size_t onset = place_of(episode.onset);
  const std::size_t noticed = place_of(episode.noticed);
  if (onset == 0 || onset > noticed || noticed == points.size()) return detected;
  const analysis::SpeedScale scale(series.key);
  const auto range = analysis::plausible_onsets(
      map_to_vector(points, [&](const auto& point) { return scale.speed(point.figure); }), onset,
      noticed, episode, min_effect);
  return {points[range.earliest - 1].run_seq, points[range.latest].run_seq};
}

// Other tools seldom print the driver, but the GPUs of their host have reported it.
void add_host_software(store::Connection& db, Run& run, Timestamp time, Timestamp limit) {
  if (run.environment.driver || run.device.host == kUnknownName) return;
  const Environment reported = store::software_near(db, run.device.host, time, limit);
  run.environment.driver = reported.driver;
  if (!run.environment.os) run.environment.os = reported.os;
}

}  // namespace

Cause cause_of_regression(FindingWriter& writer, const store::SeriesRow& series,
                          const analysis::RegressionEpisode& episode) {
  const auto [before, after] = runs_around_onset(writer, series, episode);
  // The sensors show a drift only once it has grown, but software must have changed at its start.
  Run slow = writer.run(episode.noticed.run, series.key);
  slow.environment = writer.run(after).environment;
  Run normal = writer.run(before, series.key);
  const bool is_foreign = series.key.tool && !series.key.is_ours();
  if (slow.device.kind == DeviceKind::node || (is_foreign && slow.device.kind == DeviceKind::gpu)) {
    const Timestamp slow_at = writer.run(after).started_at;
    add_host_software(writer.db, normal, normal.started_at, slow_at);
    add_host_software(writer.db, slow, slow_at, normal.started_at);
  }
  std::optional<analysis::Warming> warming;
  if (episode.heat.usual_c && episode.celsius)
    warming = {episode.heat.usual_c, episode.celsius, episode.heat.loss_per_degree};
  return analysis::cause_between(&normal, slow, series.key, warming);
}

}  // namespace vecbench
