#pragma once

#include <unordered_map>

#include "schema/model/overview.h"
#include "server/service/queries/device_conditions.h"

namespace vecbench {

void add_to_counts(HealthCounts& counts, HealthStatus health);

// Groups devices for the overview's map, whose size does not grow with the fleet. Up to 256 devices
// are named, in a group for each value. More are only counted, in at most 48 ranges of values.
class DeviceMapBuilder {
 public:
  explicit DeviceMapBuilder(const Dimension& by);

  void add(const DeviceListing& device);

  [[nodiscard]] DeviceMap map() const;
  // Returns the devices' hosts, each once, or none if they are more than a filter can name.
  [[nodiscard]] std::vector<std::string> hosts() const;

 private:
  struct Grouping {
    Dimension by;
    std::unordered_map<std::string, MapGroup> groups;  // By the dimension's key.

    void add(const DeviceListing& device);
    [[nodiscard]] std::vector<const MapGroup*> in_order() const;
  };

  [[nodiscard]] DeviceMap map_of_named_devices() const;

  Grouping chosen_;
  // A single group would show nothing new, so these take its place.
  Grouping by_host_;
  Grouping by_id_;
  std::vector<DeviceListing> first_devices_;  // At most one more than can be named.
};

}  // namespace vecbench
