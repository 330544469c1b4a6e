#include "server/service/queries/run_verdict_query.h"

#include <algorithm>
#include <ranges>

#include "server/analysis/run_verdict.h"
#include "server/service/map_to_vector.h"
#include "server/service/queries/device_queries.h"
#include "server/store/findings.h"
#include "server/store/series_states.h"

namespace vecbench {
namespace {

// Takes the whole group's reference or, in a group too small for one, that of the card's node.
void add_present_peers(store::Connection& db, std::int64_t group, const analysis::Policy& policy,
                       analysis::SeriesEvidence& series) {
  const store::PeerSummary summary = store::peer_summary_of(db, group);
  series.peers = summary.reference;
  series.peer_count = summary.members - 1;
  if (series.peers || std::cmp_greater(summary.members, analysis::kMaxGroupForNodePeers)) return;
  const std::vector<analysis::NodePeer> members = store::node_peers_in(db, group);
  const auto card = std::ranges::find(members, series.id, &analysis::NodePeer::series);
  if (card == members.end()) return;
  const analysis::NodeComparison comparison{
      .group = store::peer_group_at(db, group), .members = members, .now = now()};
  if (const auto node = analysis::node_reference_of(*card, comparison, policy)) {
    series.peers = node->reference;
    series.peer_count = node->peers;
  }
}

std::optional<analysis::SeriesEvidence> series_evidence_of(store::Connection& db,
                                                           const analysis::RunContext& context,
                                                           const Measurement& m) {
  const Run& run = context.run;
  if (m.device_id) return std::nullopt;
  auto id = store::find_series(db, run.device.id, m.key);
  if (!id) id = store::find_series(db, run.device.id, m.key.with_other_short_unit());
  if (!id) return std::nullopt;
  analysis::SeriesEvidence series{.id = *id};
  std::size_t count = 0;
  const auto points = store::eligible_points_backwards(
      db, {*id, run.device.id, m.key},
      [&](const store::EligiblePoint&) { return ++count < analysis::kRunsInPastBaseline; },
      run.started_at);
  const analysis::SpeedScale scale(m.key);
  for (const store::EligiblePoint& point : std::views::reverse(points))
    series.earlier.emplace_back(point.time,
                                analysis::RunSpeed{scale.speed(point.figure), point.temperature_c});
  if (const auto state = store::find_series_state(db, *id)) {
    series.newest_at = state->measured_at;
    if (state->group) add_present_peers(db, *state->group, context.policy, series);
  }
  return series;
}

}  // namespace

RunVerdict verdict_of_run(store::Connection& db, const std::string& id,
                          const analysis::Policy& policy) {
  const Run run = existing_run(db, id);
  const std::string& device_id = run.device.id;
  analysis::RunContext context{
      run,
      analysis::fill_gaps(analysis::description_in(run), store::description_of(db, device_id))
          .device,
      store::find_device(db, device_id).value_or(DeviceRecord()).labels,
      store::all_findings(db, {.device_id = device_id}), policy};
  std::erase_if(context.findings,
                [](const Finding& each) { return each.resolution == Resolution::retracted; });
  std::ranges::stable_sort(context.findings, {}, &Finding::first_seen_at);
  return analysis::judge_run(context, map_to_vector(run.measurements, [&](const Measurement& m) {
                               return series_evidence_of(db, context, m);
                             }));
}

}  // namespace vecbench
