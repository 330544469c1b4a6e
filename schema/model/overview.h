#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/model/finding.h"
#include "schema/model/fleet.h"
#include "schema/model/replies.h"

// The answers of GET /overview, and of GET /findings when it is sorted or folded.
namespace vecbench {

struct ListedDevice {
  DeviceListing device;
  bool acknowledged = false;  // Whether all of its problems are.
};

// An incident, and its part in what a filter matches.
struct ListedIncident {
  Incident incident;
  int matching_devices = 0;
  std::optional<HealthStatus> health;  // The worst that it gives one of those.
};

// The devices whose value of the map's dimension is between `from` and `to`, inclusive.
struct MapGroup {
  std::string from;
  std::string to;
  HealthCounts health;
  std::vector<DeviceListing> devices;  // It is empty if the map has too many to name.
};

struct DeviceMap {
  std::string by;
  std::vector<MapGroup> groups;
};

// All of this leaves out CPUs that were never measured, since every service reports one.
struct Overview {
  int devices = 0;
  int measured = 0;                 // How many of them have a run or a finding.
  HealthCounts health;              // This ignores the filter on health,
  std::vector<GroupCount> actions;  // and this the one on actions.
  int open_findings = 0;
  int in_maintenance = 0;
  int retired = 0;
  int retired_in_service = 0;
  std::vector<ListedIncident> incidents;

  std::vector<ListedDevice> listed;  // The most urgent first.
  int listed_total = 0;
  int only_in_incidents = 0;  // How many are not listed because an incident stands for them.
  DeviceMap map;
  std::vector<std::string> hosts;
  std::vector<std::string> models;

  // These describe the whole fleet, whatever the filter.
  int fleet_devices = 0;
  std::vector<std::string> label_names;
  std::vector<std::string> drivers;
};

struct FindingList {
  Page<Finding> page;
  std::vector<ListedIncident> incidents;    // Those that the page's findings stand for.
  std::vector<std::string> in_maintenance;  // The ids of the page's devices that are.
};

}  // namespace vecbench
