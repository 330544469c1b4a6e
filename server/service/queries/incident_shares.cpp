#include "server/service/queries/incident_shares.h"

#include <algorithm>

#include "server/service/map_to_vector.h"
#include "server/store/incidents.h"

namespace vecbench {

void IncidentShares::add(const std::string& incident_id, const std::string& device_id,
                         std::optional<HealthStatus> health) {
  Share& share = shares_[incident_id];
  share.devices.insert(device_id);
  share.health = std::max(share.health, health);
}

std::optional<ListedIncident> IncidentShares::read(store::Connection& db,
                                                   const std::string& id) const {
  constexpr std::size_t kDevicesNamed = 100;
  const auto share = shares_.find(id);
  if (share == shares_.end()) return std::nullopt;
  std::optional<Incident> incident = store::find_incident(db, id, kDevicesNamed);
  if (!incident) return std::nullopt;
  return ListedIncident{std::move(*incident), static_cast<int>(share->second.devices.size()),
                        share->second.health};
}

std::vector<ListedIncident> IncidentShares::read_all(store::Connection& db) const {
  constexpr std::size_t kMostIncidents = 100;
  auto largest = map_to_vector(shares_, [](const auto& each) { return &each; });
  std::ranges::stable_sort(largest, std::greater(),
                           [](const auto* each) { return each->second.devices.size(); });
  largest.resize(std::min(largest.size(), kMostIncidents));
  std::vector<ListedIncident> listed;
  for (const auto* each : largest) {
    if (auto incident = read(db, each->first)) listed.push_back(std::move(*incident));
  }
  std::ranges::sort(listed, std::greater(),
                    [](const ListedIncident& each) { return each.incident.opened_at; });
  return listed;
}

}  // namespace vecbench
