#include "server/service/queries/device_map.h"

#include <algorithm>

#include "schema/util/hostlist.h"
#include "server/service/map_to_vector.h"

namespace vecbench {
namespace {

constexpr std::size_t kMaxNamedDevices = 256;
constexpr std::size_t kMaxRanges = 48;
constexpr std::size_t kMaxListedHosts = 20'000;

std::vector<MapGroup> merge_into_ranges(const std::vector<const MapGroup*>& groups) {
  const std::size_t per_range = (groups.size() + kMaxRanges - 1) / kMaxRanges;
  std::vector<MapGroup> ranges;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i % per_range == 0) ranges.push_back({.from = groups[i]->from});
    ranges.back().to = groups[i]->to;
    for (const auto count : {&HealthCounts::healthy, &HealthCounts::warning, &HealthCounts::failing,
                             &HealthCounts::unknown})
      ranges.back().health.*count += groups[i]->health.*count;
  }
  return ranges;
}

}  // namespace

void add_to_counts(HealthCounts& counts, HealthStatus health) {
  if (health == HealthStatus::healthy) ++counts.healthy;
  if (health == HealthStatus::warning) ++counts.warning;
  if (health == HealthStatus::failing) ++counts.failing;
  if (health == HealthStatus::unknown) ++counts.unknown;
}

void DeviceMapBuilder::Grouping::add(const DeviceListing& device) {
  const std::string& value = by.value_of(device);
  const auto [group, is_new] = groups.try_emplace(by.key_of(value));
  if (is_new) group->second = {.from = value, .to = value};
  add_to_counts(group->second.health, device.health);
}

std::vector<const MapGroup*> DeviceMapBuilder::Grouping::in_order() const {
  auto entries = map_to_vector(groups, [](const auto& each) { return &each; });
  std::ranges::sort(entries, natural_less,
                    [](const auto* each) { return std::string_view(each->first); });
  return map_to_vector(entries, [](const auto* each) { return &each->second; });
}

DeviceMapBuilder::DeviceMapBuilder(const Dimension& by)
    : chosen_{by}, by_host_{Dimension("by", "host")}, by_id_{Dimension("by", "id")} {}

void DeviceMapBuilder::add(const DeviceListing& device) {
  chosen_.add(device);
  by_host_.add(device);
  if (by_host_.groups.size() == 1) by_id_.add(device);
  if (first_devices_.size() <= kMaxNamedDevices) first_devices_.push_back(device);
}

DeviceMap DeviceMapBuilder::map() const {
  if (first_devices_.size() <= kMaxNamedDevices) return map_of_named_devices();
  const Grouping& finer = by_host_.groups.size() > 1 ? by_host_ : by_id_;
  const Grouping& used = chosen_.groups.size() > 1 ? chosen_ : finer;
  return {used.by.name(), merge_into_ranges(used.in_order())};
}

DeviceMap DeviceMapBuilder::map_of_named_devices() const {
  std::vector<DeviceListing> devices = first_devices_;
  std::ranges::sort(devices, natural_less, &DeviceListing::id);
  std::ranges::stable_sort(devices, natural_less, [&](const DeviceListing& each) {
    return by_host_.by.key_of(each.host);
  });
  Grouping named = chosen_;
  for (DeviceListing& device : devices) {
    MapGroup& group = named.groups[named.by.key_of(named.by.value_of(device))];
    group.devices.push_back(std::move(device));
  }
  return {named.by.name(),
          map_to_vector(named.in_order(), [](const MapGroup* each) { return *each; })};
}

std::vector<std::string> DeviceMapBuilder::hosts() const {
  if (by_host_.groups.size() > kMaxListedHosts) return {};
  return map_to_vector(by_host_.in_order(), [](const MapGroup* each) { return each->from; });
}

}  // namespace vecbench
