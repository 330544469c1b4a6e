#pragma once

#include <map>
#include <unordered_set>

#include "schema/model/overview.h"
#include "server/store/sqlite.h"

namespace vecbench {

// Counts each incident's devices among those that a filter matches.
class IncidentShares {
 public:
  // Notes one finding, and the health that it gives its device.
  void add(const std::string& incident_id, const std::string& device_id,
           std::optional<HealthStatus> health);

  // Returns nothing if the incident was not noted, or has been deleted since.
  [[nodiscard]] std::optional<ListedIncident> read(store::Connection& db,
                                                   const std::string& id) const;
  // Returns the 100 incidents with the most devices, newest first.
  [[nodiscard]] std::vector<ListedIncident> read_all(store::Connection& db) const;

 private:
  struct Share {
    std::unordered_set<std::string> devices;
    std::optional<HealthStatus> health;
  };

  std::map<std::string, Share> shares_;  // By incident.
};

}  // namespace vecbench
