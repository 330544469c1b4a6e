#include "server/service/queries/overview.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/analysis/urgency.h"
#include "server/service/queries/device_batches.h"
#include "server/service/queries/device_map.h"
#include "server/service/queries/incident_shares.h"
#include "server/store/fleet_names.h"

namespace vecbench {
namespace {

// Keeps the most urgent devices. Equally urgent ones stay in the order in which they came.
class UrgentDevices {
 public:
  explicit UrgentDevices(std::size_t limit) : limit_(limit) {}

  void add(DeviceListing device) {
    devices_.emplace(analysis::urgency_of(device.health, device.reasons), std::move(device));
    if (devices_.size() > limit_) devices_.erase(std::prev(devices_.end()));
  }

  std::vector<ListedDevice> take() {
    std::vector<ListedDevice> listed;
    for (auto& [urgency, device] : devices_) {
      analysis::lead_with_new_reason(device.reasons);
      const bool is_acknowledged = analysis::is_acknowledged(device.reasons);
      listed.push_back({std::move(device), is_acknowledged});
    }
    return listed;
  }

 private:
  std::size_t limit_;
  std::multimap<std::int64_t, DeviceListing, std::greater<>> devices_;
};

class OverviewBuilder {
 public:
  explicit OverviewBuilder(const OverviewQuery& query)
      : query_(query), map_(query.by), urgent_(query.limit) {}

  void add(DeviceListing device, std::span<const analysis::OpenFinding> findings) {
    const DeviceConditions& conditions = query_.conditions;
    const bool is_measured = device.last_run_at || !findings.empty();
    const bool is_left_out =
        device.kind == DeviceKind::cpu && !is_measured && query_.retired != true;
    if (is_left_out || !conditions.matches_description(device)) return;
    const bool has_health = conditions.matches_health(device);
    const bool has_action = conditions.matches_action(device);
    if (has_action) add_to_counts(overview_.health, device.health);
    if (has_health && device.action) ++actions_[*device.action];
    if (!has_health || !has_action) return;

    ++overview_.devices;
    overview_.measured += static_cast<int>(is_measured);
    overview_.in_maintenance += static_cast<int>(device.maintenance_until.has_value());
    overview_.open_findings += static_cast<int>(findings.size());
    models_.insert(device.model);
    add_incidents(device, findings);
    map_.add(device);
    add_to_list(std::move(device));
  }

  Overview finish(store::Connection& db) {
    for (const auto& [action, count] : actions_)
      overview_.actions.push_back({std::string(name_of(action)), count});
    overview_.incidents = incidents_.read_all(db);
    overview_.listed = urgent_.take();
    overview_.map = map_.map();
    overview_.hosts = map_.hosts();
    overview_.models.assign(models_.begin(), models_.end());
    return std::move(overview_);
  }

 private:
  void add_incidents(const DeviceListing& device, std::span<const analysis::OpenFinding> findings) {
    for (const analysis::OpenFinding& finding : findings) {
      if (!finding.incident_id) continue;
      const auto reason = std::ranges::find_if(
          device.reasons, [&](const Reason& each) { return each.finding_id == finding.id; });
      incidents_.add(*finding.incident_id, device.id,
                     reason == device.reasons.end() ? std::nullopt : std::optional(reason->health));
    }
  }

  void add_to_list(DeviceListing device) {
    if (!query_.lists_all && !analysis::needs_attention(device)) return;
    if (!query_.lists_all && analysis::has_only_incidents(device)) {
      ++overview_.only_in_incidents;
      return;
    }
    ++overview_.listed_total;
    urgent_.add(std::move(device));
  }

  const OverviewQuery& query_;
  Overview overview_;
  std::map<Action, int> actions_;
  std::set<std::string> models_;
  IncidentShares incidents_;
  DeviceMapBuilder map_;
  UrgentDevices urgent_;
};

}  // namespace

Overview read_overview(store::Connection& db, const OverviewQuery& query,
                       const analysis::Policy& policy) {
  OverviewBuilder builder(query);
  const auto add_batch = [&](std::span<DeviceListing> devices, const HealthSnapshot& snapshot) {
    for (DeviceListing& device : devices) {
      const auto findings = snapshot.findings_of(device.id);
      builder.add(std::move(device), findings);
    }
  };
  visit_devices(db, policy, store::device_seqs(db, {query.selection, query.retired}),
                store::WithLabels::yes, add_batch, WithFigures::no);
  Overview overview = builder.finish(db);
  overview.retired = store::count_devices(db, {query.selection, true});
  overview.retired_in_service = store::count_retired_in_service(db, query.selection);
  overview.fleet_devices = store::count_fleet_devices(db);
  overview.label_names = store::list_label_names(db);
  overview.drivers = store::list_drivers(db);
  return overview;
}

}  // namespace vecbench
