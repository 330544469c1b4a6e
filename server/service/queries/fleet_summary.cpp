#include "server/service/queries/fleet_summary.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "schema/util/hostlist.h"
#include "schema/util/quantile.h"
#include "schema/util/text.h"
#include "server/analysis/distribution.h"
#include "server/analysis/units.h"
#include "server/service/map_to_vector.h"
#include "server/service/queries/device_batches.h"
#include "server/service/queries/device_map.h"
#include "server/store/devices.h"
#include "server/store/incidents.h"
#include "server/store/series.h"

namespace vecbench {
namespace {

using Kind = store::GroupBy::Kind;

// A sweep makes sixty series, which would bury the regular ones.
constexpr std::size_t kMaxDistributions = 8;
// Compute units are counted apart, so that neither they nor the other series crowd each other out.
constexpr std::size_t kMaxUnitDistributions = 16;

// The selected devices that belong to one peer group.
struct Peers {
  analysis::PeerGroup group;
  bool is_health = false;
  bool is_compute_unit = false;
  std::int64_t any_series = 0;  // This member's traits stand for the group's.
  // Only members with an open slowdown are named, since a large fleet has millions of series.
  std::vector<double> unnamed;
  std::vector<std::pair<std::string, double>> slow;
  analysis::SpeedsByValue speeds;
  std::optional<double> median;  // It is the whole group's if that is known.

  [[nodiscard]] std::size_t size() const { return unnamed.size() + slow.size(); }

  [[nodiscard]] std::vector<analysis::DeviceSpeed> members() const {
    std::vector<analysis::DeviceSpeed> all;
    all.reserve(size());
    for (const double speed : unnamed) all.push_back({.speed = speed});
    for (const auto& [id, speed] : slow) all.push_back({id, speed, true});
    return all;
  }
};
using PeersBySeq = std::map<std::int64_t, Peers>;

void count_device(auto& counts, HealthStatus health) {
  ++counts.devices;
  add_to_counts(counts.health, health);
}

std::optional<std::string> value_of(const DeviceListing& device, const store::GroupBy& by) {
  if (by.kind == Kind::host) return device.host;
  if (by.kind == Kind::model) return device.model;
  if (by.kind == Kind::driver) return device.driver;
  const auto label = device.labels.find(by.label);
  if (label != device.labels.end()) return label->second;
  return by.kind == Kind::version ? device.version : std::nullopt;
}

using GroupsByValue = std::map<std::optional<std::string>, FleetGroup>;

void count_in_group(GroupsByValue& groups, const DeviceListing& device, const store::GroupBy& by) {
  const std::optional<std::string> value = value_of(device, by);
  FleetGroup& group = groups[by.kind == Kind::host ? lower(device.host) : value];
  if (group.devices == 0) group.value = value;
  count_device(group, device.health);
}

std::vector<FleetGroup> groups_of(const GroupsByValue& by_value) {
  auto groups = map_to_vector(by_value, [](const auto& each) { return each.second; });
  std::ranges::sort(groups, natural_less,
                    [](const FleetGroup& each) { return each.value.value_or(""); });
  return groups;
}

// A card counts under every driver that it has had, so a finished rollout can still be compared.
void add_by_driver(Peers& peers, const store::LatestPoint& point,
                   const store::FormerDrivers& former) {
  peers.speeds[point.driver].push_back(point.latest);
  for (auto [each, end] = former.equal_range(point.series); each != end; ++each) {
    const auto& [driver, speed] = each->second;
    if (driver != point.driver) peers.speeds[driver].push_back(speed);
  }
}

void add_to_peers(PeersBySeq& all, const DeviceListing& device, const HealthSnapshot& snapshot,
                  const std::optional<store::GroupBy>& by, const store::FormerDrivers& former) {
  for (const store::LatestPoint& point : snapshot.latest_points_of(device.id)) {
    if (!point.group) continue;
    Peers& peers = all[*point.group];
    peers.is_health = peers.is_health || point.is_health;
    if (snapshot.is_slow(point.series)) {
      peers.slow.emplace_back(device.id, point.latest);
    } else {
      peers.unnamed.push_back(point.latest);
    }
    peers.any_series = point.series;
    if (!by) continue;
    if (by->kind == Kind::driver) {
      add_by_driver(peers, point, former);
    } else {
      peers.speeds[value_of(device, *by)].push_back(point.latest);
    }
  }
}

std::vector<FleetModel> models_of(store::Connection& db, std::map<std::string, FleetModel> by_name,
                                  const PeersBySeq& all, analysis::ReferenceCohort reference,
                                  const analysis::Policy& policy) {
  auto in_order = map_to_vector(all, [](const auto& each) { return &each.second; });
  std::ranges::stable_sort(in_order, std::greater(), [](const Peers* peers) {
    return std::tuple(peers->is_health, !peers->is_compute_unit, peers->size());
  });
  std::map<std::pair<std::string_view, bool>, std::size_t> counts;
  for (const Peers* peers : in_order) {
    const auto model = by_name.find(peers->group.model);
    if (model == by_name.end()) continue;
    const std::size_t most = peers->is_compute_unit ? kMaxUnitDistributions : kMaxDistributions;
    if (++counts[{model->first, peers->is_compute_unit}] > most && peers->slow.empty()) continue;
    Distribution& added = model->second.distributions.emplace_back(
        analysis::distribution_of(peers->group, peers->members()));
    if (peers->speeds.empty() || !store::has_series(db, peers->any_series)) continue;
    const store::SeriesRow series = store::series_row(db, peers->any_series);
    added.groups =
        analysis::cohorts_of(peers->group, peers->speeds,
                             analysis::min_effect_of(series.key, series.traits, policy), reference);
  }
  for (auto& [name, model] : by_name) model.model = name;
  return map_to_vector(by_name, [](const auto& each) { return each.second; });
}

void set_medians(store::Connection& db, PeersBySeq& all) {
  for (auto& [seq, peers] : all) {
    if (peers.size() > 1)
      peers.median = median(map_to_vector(peers.members(), &analysis::DeviceSpeed::speed));
    if (const auto reference = store::peer_summary_of(db, seq).reference)
      peers.median = reference->speed;
  }
}

// Ranks a device by one series: a slow one if it has any. Figures that vary widely come last, since
// healthy PCIe links differ more than faulty cards do. Compute units follow the add for the same
// reason: the worst of a dozen power-limited rates says little about a healthy card.
RankedDevice ranking_entry(const DeviceListing& device, const HealthSnapshot& snapshot,
                           const PeersBySeq& all) {
  RankedDevice ranked{device.id, device.host, device.model, device.health};
  ranked.action = device.action;
  std::optional<std::tuple<bool, bool, bool, bool, bool, Timestamp, double>> best;
  for (const store::LatestPoint& point : snapshot.latest_points_of(device.id)) {
    const auto found = point.group ? all.find(*point.group) : all.end();
    if (found == all.end()) continue;
    const Peers& peers = found->second;
    const double gap = peers.median.value_or(point.latest) - point.latest;
    const bool is_slow = snapshot.is_slow(point.series);
    const std::tuple priority(point.affects_health, is_slow, !peers.group.varies_widely,
                              is_slow || !peers.is_compute_unit, point.is_health, point.measured_at,
                              gap);
    if (best >= priority) continue;
    best = priority;
    const analysis::SpeedScale scale(peers.group.series);
    ranked.series = peers.group.series;
    ranked.figure = scale.figure(point.latest);
    ranked.peer_median = peers.median ? std::optional(scale.figure(*peers.median)) : std::nullopt;
    ranked.change_pct = peers.median ? std::optional(analysis::change_pct(-gap)) : std::nullopt;
  }
  return ranked;
}

// Reads the devices a second time, now that their peers' medians are known.
std::vector<RankedDevice> ranking_of(store::Connection& db, const store::Selection& selection,
                                     const PeersBySeq& all, const analysis::Policy& policy) {
  std::vector<RankedDevice> ranking;
  // A slow or missing SM does not show in the add, so such devices are moved up.
  std::set<std::string> degraded;
  const auto rank = [&](std::span<DeviceListing> devices, const HealthSnapshot& snapshot) {
    for (const DeviceListing& device : devices) {
      ranking.push_back(ranking_entry(device, snapshot, all));
      if (device.health == HealthStatus::warning &&
          std::ranges::count(snapshot.findings_of(device.id), FindingKind::degraded,
                             &analysis::OpenFinding::kind) > 0)
        degraded.insert(device.id);
    }
  };
  visit_device_batches(db, policy, selection, store::WithLabels::no, rank);
  std::ranges::sort(ranking, {}, [&](const RankedDevice& each) {
    return std::tuple(each.health != HealthStatus::failing, !degraded.contains(each.id),
                      each.change_pct.value_or(HUGE_VAL), std::string_view(each.id));
  });
  return ranking;
}

std::vector<std::string> hosts_missing_from(const std::vector<RankedDevice>& ranking,
                                            const std::vector<std::string>& hosts) {
  std::set<std::string> seen;
  for (const RankedDevice& device : ranking) seen.insert(lower(device.host));
  std::vector<std::string> missing;
  for (const std::string& host : hosts) {
    if (seen.insert(lower(host)).second) missing.push_back(host);
  }
  return missing;
}

void shorten_ranking(std::vector<RankedDevice>& ranking, const FleetQuery& query) {
  if (query.rank_by == RankBy::host) {
    std::set<std::string> seen;
    std::erase_if(ranking, [&](const auto& each) { return !seen.insert(lower(each.host)).second; });
  }
  if (query.top && ranking.size() > *query.top) ranking.resize(*query.top);
}

}  // namespace

Fleet summarise_fleet(store::Connection& db, const FleetQuery& query,
                      const analysis::Policy& policy) {
  const auto is_by = [&](Kind kind) { return query.group_by && query.group_by->kind == kind; };
  Fleet fleet{.open_incidents = store::count_open_incidents(db),
              .retired = store::count_devices(db, {query.selection, true}),
              .retired_in_service = store::count_retired_in_service(db, query.selection)};
  PeersBySeq peers;
  std::map<std::string, FleetModel> models;
  GroupsByValue groups;
  const auto add_batch = [&](std::span<DeviceListing> devices, const HealthSnapshot& snapshot) {
    const auto former = is_by(Kind::driver)
                            ? store::former_drivers(db, map_to_vector(devices, &DeviceListing::id))
                            : store::FormerDrivers();
    for (const DeviceListing& device : devices) {
      add_to_peers(peers, device, snapshot, query.group_by, former);
      count_device(fleet, device.health);
      fleet.in_maintenance += static_cast<int>(device.maintenance_until.has_value());
      count_device(models[device.model], device.health);
      if (query.group_by) count_in_group(groups, device, *query.group_by);
      fleet.open_findings += static_cast<int>(snapshot.findings_of(device.id).size());
      if (query.add_to_roster) query.add_to_roster(device);
    }
  };
  const bool needs_labels = query.add_to_roster || is_by(Kind::label) || is_by(Kind::version);
  visit_device_batches(db, policy, query.selection,
                       needs_labels ? store::WithLabels::yes : store::WithLabels::no, add_batch);
  for (auto& [seq, each] : peers) {
    each.group = store::peer_group_at(db, seq);
    each.is_compute_unit = analysis::is_compute_unit(each.group.series);
  }
  using enum analysis::ReferenceCohort;
  fleet.models = models_of(db, std::move(models), peers,
                           is_by(Kind::driver) ? oldest_version : largest, policy);
  if (query.group_by) fleet.groups = groups_of(groups);
  if (query.selection.hosts || query.rank_by || query.top) {
    set_medians(db, peers);
    auto& ranking = fleet.ranking.emplace(ranking_of(db, query.selection, peers, policy));
    if (query.selection.hosts)
      fleet.unknown_hosts = hosts_missing_from(ranking, *query.selection.hosts);
    shorten_ranking(ranking, query);
  }
  if (query.add_to_roster) fleet.roster.emplace();
  return fleet;
}

}  // namespace vecbench
