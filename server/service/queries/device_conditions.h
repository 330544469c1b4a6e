#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/model/fleet.h"
#include "server/store/selection.h"

// The filters on devices that SQL does not apply: they are checked against each device's listing.
namespace vecbench {

// Something by which devices are grouped: host, model, id, version, or label.NAME.
class Dimension {
 public:
  // Throws a Problem for the request's `field` if that is no dimension's name.
  Dimension(const std::string& field, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Returns "" if the device has no such value.
  [[nodiscard]] const std::string& value_of(const DeviceListing& device) const;
  // Returns the form in which a value is compared, since a host's letter case does not matter.
  [[nodiscard]] std::string key_of(const std::string& value) const;

 private:
  std::string name_;
  std::optional<std::string> label_;
};

// One end of a range of values in natural order. The value itself is within the range.
struct DimensionBound {
  Dimension dimension;
  std::string value;
};

// Its parts are combined with AND. An empty list matches every device.
struct DeviceConditions {
  std::vector<HealthStatus> health;
  std::vector<Action> actions;
  std::vector<std::string> words;  // In lower case. Each must be in the host, model, id or a label.
  std::vector<DimensionBound> from;
  std::vector<DimensionBound> to;

  [[nodiscard]] bool is_all() const {
    return health.empty() && actions.empty() && words.empty() && from.empty() && to.empty();
  }

  [[nodiscard]] bool matches(const DeviceListing& device) const {
    return matches_health(device) && matches_action(device) && matches_description(device);
  }
  [[nodiscard]] bool matches_health(const DeviceListing& device) const;
  [[nodiscard]] bool matches_action(const DeviceListing& device) const;
  [[nodiscard]] bool matches_description(const DeviceListing& device) const;
};

// Adds the words of a search to both kinds of filter. NAME=TEXT is a label, unless the name is host
// or model. A known host or a host list selects exactly those hosts. Any other word is looked for.
void add_search(store::Connection& db, const std::string& text, store::Selection& selection,
                DeviceConditions& conditions);

}  // namespace vecbench
