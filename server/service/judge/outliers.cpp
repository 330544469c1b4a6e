#include "server/service/judge/outliers.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/analysis/cause.h"
#include "server/analysis/expected.h"
#include "server/analysis/rules.h"
#include "server/analysis/slow_links.h"
#include "server/analysis/units.h"
#include "server/analysis/whole_node.h"
#include "server/service/judge/slow_streak.h"
#include "server/service/map_to_vector.h"
#include "server/store/devices.h"
#include "server/store/findings.h"
#include "server/store/host_facts.h"

namespace vecbench {
namespace {

using store::PeerPosition;

// When only its peers have moved, a finding is rewritten only for this many percentage points.
constexpr double kMinUpdatePct = 0.1;
constexpr int kMaxSmallGroup = 256;
constexpr int kLargeGroupDivisor = 8;
constexpr int kMembersPerPart = 4096;

// The speed that a device is compared with.
struct Reference : analysis::PeerReference {
  enum class Kind : std::uint8_t { peers, node, expected, minimum };
  Kind kind = Kind::peers;
  std::optional<int> peers;  // It is set for the first two kinds.
};

// Chooses the first reference that shows the device to be slow, or else the one that comes nearest.
std::optional<Reference> reference_for(const PeerPosition& position,
                                       std::vector<Reference> references,
                                       const analysis::Policy& policy) {
  const double margin = analysis::expectation_margin(policy);
  if (position.expected) {
    // The table rests on more cards than a node has, so it comes first.
    references.insert(std::ranges::find(references, Reference::Kind::node, &Reference::kind),
                      {{*position.expected, margin}, Reference::Kind::expected});
  }
  if (position.minimum)
    references.push_back({{*position.minimum + margin, margin}, Reference::Kind::minimum});
  if (references.empty()) return std::nullopt;
  const auto first = std::ranges::find_if(
      references, [&](const Reference& each) { return position.level < each.limit(); });
  return first != references.end() ? *first
                                   : std::ranges::max(references, {}, &Reference::recovery_limit);
}

// Returns what the run says about its device, with the gaps filled from what is known.
analysis::Description known_description(FindingWriter& writer, const Run& run) {
  analysis::Description own = analysis::description_in(run);
  if (analysis::is_complete(own)) return own;
  return analysis::fill_gaps(own, store::description_of(writer.db, run.device.id));
}

RuleSettings peak_settings(FindingWriter& writer, const std::string& device_id) {
  const analysis::Rule& rule = *analysis::find_rule(analysis::kPeakBandwidthRule);
  if (std::ranges::count(writer.policy.rule_overrides, rule.name, &RuleOverride::name) == 0)
    return rule.settings;
  const Labels labels = store::find_device(writer.db, device_id).value_or(DeviceRecord()).labels;
  return analysis::settings_of(rule, labels, writer.policy);
}

std::vector<Finding> open_outliers_of(FindingWriter& writer, std::int64_t series) {
  return store::all_findings(writer.db,
                             {.kind = FindingKind::outlier, .series = series, .only_open = true});
}

// Returns the peers that the series' open outlier was last compared with. A device that has lost
// its peers, as when its figure declares other traits, has not recovered by that.
std::optional<Reference> former_peers(FindingWriter& writer, std::int64_t series,
                                      std::int64_t group) {
  for (const Finding& finding : open_outliers_of(writer, series)) {
    const Evidence& evidence = finding.evidence;
    if (!evidence.peers || !evidence.baseline) continue;
    const analysis::PeerGroup key = store::peer_group_at(writer.db, group);
    const double speed = analysis::SpeedScale(key.series).speed(*evidence.baseline);
    if (!evidence.noise_pct) {  // A node's few cards have no spread.
      return Reference{{speed, analysis::node_margin_of(key, writer.policy)},
                       Reference::Kind::node,
                       evidence.peers};
    }
    return Reference{
        {speed, analysis::min_margin_of(key, writer.policy), std::log1p(*evidence.noise_pct / 100)},
        Reference::Kind::peers,
        evidence.peers};
  }
  return std::nullopt;
}

// Rewrites an outlier as one of the rule `peak_bandwidth`, which compares with the theoretical
// peak.
void apply_peak_rule(FindingWriter& writer, const store::SeriesRow& series, Finding& finding) {
  const auto state = store::find_series_state(writer.db, series.seq).value_or(store::SeriesState());
  const analysis::SpeedScale scale(series.key);
  const double peak = state.latest - std::log(state.peak_share.value_or(1));
  const double level = state.position.level;
  const RuleSettings settings = peak_settings(writer, series.device_id);
  finding.summary = fmt::format(
      "{} reaches only {:.1f}% of the card's theoretical bandwidth: {} of {}.",
      analysis::describe(series.key), 100 * std::exp(level - peak),
      analysis::format_speed(series.key, level), analysis::format_speed(series.key, peak));
  const double minimum = state.position.minimum.value_or(peak);
  finding.change_pct = analysis::change_pct(level - minimum);
  Evidence& evidence = finding.evidence;
  evidence.baseline = scale.figure(minimum);
  evidence.rule = analysis::kPeakBandwidthRule;
  evidence.source = analysis::find_rule(analysis::kPeakBandwidthRule)->source;
  evidence.threshold = settings.threshold;
  evidence.health = settings.health;
  // Nobody knows what a healthy card of this model reaches, so there is no loss to fail it by.
  evidence.total_change_pct.reset();
}

const char* in_words(Reference::Kind kind) {
  if (kind == Reference::Kind::node) return "its peers on this node";
  return kind == Reference::Kind::peers ? "its peers" : "expected of this model";
}

// Returns the finding that the series' last runs justify, if they make it an outlier.
std::optional<Finding> find_outlier(FindingWriter& writer, const PeerPosition& position,
                                    const Reference& against) {
  const store::SeriesRow series = store::series_row(writer.db, position.series);
  const CurrentStreak slow = current_slow_streak(writer.db, series, against.recovery_limit());
  if (!analysis::is_outlier(slow.streak, !slow.run_before, against)) return std::nullopt;

  const Run* before = slow.run_before ? &writer.run(*slow.run_before, series.key) : nullptr;
  const Run& first = writer.run(slow.first_run, series.key);
  const Run& last = writer.run(slow.last_run);
  Finding finding =
      slowdown_finding(FindingKind::outlier, series, first, last, against.speed, position.level);
  finding.summary =
      fmt::format("{} is {:.1f}% slower than {}: {} against {}.", analysis::describe(series.key),
                  -finding.change_pct.value_or(0), in_words(against.kind),
                  analysis::format_speed(series.key, position.level),
                  analysis::format_speed(series.key, against.speed));
  finding.cause =
      analysis::cause_of_outlier(before, first, series.key, -finding.change_pct.value_or(0));
  Evidence& evidence = finding.evidence;
  evidence.runs = slow.streak.runs;
  evidence.confirmed = slow.streak.runs >= 3;
  evidence.against = against.peers ? "peers" : "expected";
  evidence.peers = against.peers;
  // `position.level` leaves out an open regression, but the total loss must include it.
  evidence.total_change_pct = analysis::change_pct(slow.best_of_last_three - against.speed);
  if (against.kind == Reference::Kind::peers)
    evidence.noise_pct = analysis::change_pct(against.spread);
  if (against.kind == Reference::Kind::minimum) apply_peak_rule(writer, series, finding);
  if (against.kind == Reference::Kind::expected) {
    const Device device = known_description(writer, last).device;
    if (const auto* expected = analysis::expectation_for(device, writer.policy))
      evidence.source = expected->source;
  }
  return finding;
}

// Saves `found` as the series' outlier finding or, if it is absent, closes the open one.
void update_finding(FindingWriter& writer, std::int64_t series, std::optional<Finding> found) {
  std::vector<Finding> stored = open_outliers_of(writer, series);
  store::set_outlier(writer.db, series, found ? found->change_pct : std::nullopt);
  if (!found) {
    if (stored.empty()) return;
    const auto state = store::find_series_state(writer.db, series);
    const bool has_newer_run = state && state->measured_at > stored.front().last_seen_at;
    writer.close(stored.front(), has_newer_run ? Resolution::recovered : Resolution::retracted);
    return;
  }
  if (stored.empty()) {
    stored = store::all_findings(writer.db, {.kind = FindingKind::outlier,
                                             .states = {FindingState::resolved},
                                             .series = series,
                                             .last_seen_since = found->first_seen_at});
  }
  writer.record(std::move(*found), stored.empty() ? nullptr : &stored.front());
}

// Loads the members of a group that is small enough to compare the cards of each node. Returns none
// if the comparison could find nothing, as in a healthy group.
std::vector<analysis::NodePeer> node_peers_of(FindingWriter& writer, std::int64_t group,
                                              std::span<const PeerPosition> all) {
  if (all.size() < 2 || all.size() > analysis::kMaxGroupForNodePeers) return {};
  const auto [slowest, fastest] = std::ranges::minmax(all, {}, &PeerPosition::level);
  const bool has_outlier =
      std::ranges::any_of(all, [](const auto& each) { return each.open_outlier_pct.has_value(); });
  if (!has_outlier && fastest.level - slowest.level < analysis::least_node_margin()) return {};
  return store::node_peers_in(writer.db, group);
}

// A very large group is reviewed one part at a time, as reading all of it would hold the writer for
// seconds. Each part is an even sample, which gives the group's reference nearly as well as the
// whole.
int parts_of(const store::PeerSummary& summary) {
  return std::max(1, summary.members / kMembersPerPart);
}

// The groups of one model's series change together, so very large ones get slightly different
// periods. Their reviews then fall into different transactions.
bool is_due_for_review(std::int64_t group, const store::PeerSummary& summary) {
  const int parts = parts_of(summary);
  const std::int64_t earlier = parts > 1 ? (group % 16) * 8 : 0;
  return summary.members <= kMaxSmallGroup ||
         summary.changes >= (summary.members / kLargeGroupDivisor / parts) - earlier;
}

// Returns the references that other devices give: the whole group's first, and then the node's.
std::vector<Reference> peer_references(FindingWriter& writer, std::int64_t group,
                                       const store::PeerSummary& summary,
                                       std::span<const analysis::NodePeer> node_peers,
                                       const PeerPosition& position) {
  std::vector<Reference> references;
  if (summary.reference)
    references.push_back({*summary.reference, Reference::Kind::peers, summary.members - 1});
  const bool may_need_former =
      position.open_outlier_pct && (references.empty() || !node_peers.empty());
  const auto former = may_need_former ? former_peers(writer, position.series, group) : std::nullopt;
  const auto card = std::ranges::find(node_peers, position.series, &analysis::NodePeer::series);
  if (card != node_peers.end()) {
    const analysis::NodeComparison comparison{.group = store::peer_group_at(writer.db, group),
                                              .members = node_peers,
                                              .is_outlier = former.has_value(),
                                              .has_group_reference = !references.empty(),
                                              .now = now()};
    if (const auto node = analysis::node_reference_of(*card, comparison, writer.policy))
      references.push_back({node->reference, Reference::Kind::node, node->peers});
  }
  if (references.empty() && former) references.push_back(*former);
  return references;
}

}  // namespace

void set_references(FindingWriter& writer, const store::SeriesRow& series, const Run& run,
                    store::SeriesState& state) {
  const analysis::Description description = known_description(writer, run);
  const Device& device = description.device;
  auto group = analysis::peer_group_of(description, series.key, series.traits);
  if (group && analysis::needs_gpu_models(*group))
    group = analysis::with_gpu_models(*group, store::gpu_models_on(writer.db, device.host));
  if (group) {
    if (const auto place = analysis::place_of_link(run, series.key))
      group->platform = group->platform ? *group->platform + ", " + *place : *place;
    state.group = writer.group_seq(*group);
  }
  const auto peak = device.peak_gb_per_s;
  if (!peak || *peak <= 0 || series.key.unit != kBandwidthUnit ||
      analysis::is_compute_unit(series.key) || analysis::depends_on_host(device, series.traits))
    return;
  const analysis::SpeedScale scale(series.key);
  state.peak_share = scale.figure(state.latest) / *peak;
  const auto* expected = analysis::expectation_for(device, writer.policy);
  if (expected != nullptr && series.traits.near_peak)
    state.position.expected = scale.speed(*peak * expected->percent_of_peak / 100);

  const auto minimum = analysis::minimum_bandwidth(device, series.key, series.traits,
                                                   peak_settings(writer, device.id), writer.policy);
  if (!minimum) return;
  // An old figure opens no finding by this rule, but it does not end one either.
  if (now() - state.measured_at > writer.policy.stale_after) {
    const auto before = store::find_series_state(writer.db, series.seq);
    if (!before || !before->position.minimum) return;
  }
  state.position.minimum = scale.speed(*minimum);
}

void judge_outliers(FindingWriter& writer, std::int64_t group,
                    const std::map<std::int64_t, PeerPosition>& changed) {
  store::PeerSummary summary = store::peer_summary_of(writer.db, group);
  summary.changes += std::max(1, static_cast<int>(changed.size()));
  std::vector<PeerPosition> positions;
  std::vector<analysis::NodePeer> node_peers;
  if (is_due_for_review(group, summary)) {
    summary.members = store::count_members(writer.db, group);
    const int parts = parts_of(summary);
    summary = {.members = summary.members, .part = (summary.part + 1) % parts};
    positions = store::positions_in(writer.db, group, {summary.part, parts});
    node_peers = node_peers_of(writer, group, positions);
    if (positions.size() > analysis::kMinPeers) {
      summary.reference =
          analysis::peer_reference_of(map_to_vector(positions, &PeerPosition::typical),
                                      store::peer_group_at(writer.db, group), writer.policy);
    }
  }
  auto unreviewed = changed;
  for (const PeerPosition& each : positions) unreviewed.erase(each.series);
  for (const auto& [series, position] : unreviewed) positions.push_back(position);
  store::save_peer_summary(writer.db, group, summary);

  for (const PeerPosition& position : positions) {
    const auto against = reference_for(
        position, peer_references(writer, group, summary, node_peers, position), writer.policy);
    if (!against || position.level >= against->recovery_limit() ||
        (position.accepted && position.level >= *position.accepted - against->margin)) {
      if (position.open_outlier_pct) update_finding(writer, position.series, std::nullopt);
      continue;
    }
    const bool is_minimum = against->kind == Reference::Kind::minimum;
    const double change =
        analysis::change_pct(position.level - (is_minimum ? against->limit() : against->speed));
    const bool is_up_to_date = position.open_outlier_pct && !changed.contains(position.series) &&
                               position.level < against->limit() &&
                               std::abs(change - *position.open_outlier_pct) < kMinUpdatePct;
    if (!is_up_to_date)
      update_finding(writer, position.series, find_outlier(writer, position, *against));
    writer.trim_run_cache();
  }
}

void retract_outlier(FindingWriter& writer, std::int64_t series) {
  store::set_outlier(writer.db, series, std::nullopt);
  for (const Finding& finding : open_outliers_of(writer, series))
    writer.close(finding, Resolution::retracted);
}

}  // namespace vecbench
