#pragma once

#include "schema/codec/fields.h"
#include "schema/model/overview.h"

// The JSON names of the fields of the overview and of a sorted list of findings.
namespace vecbench {

void fields(Is<ListedDevice> auto& value, auto&& field) {
  fields(value.device, field);
  VECBENCH_FIELDS(acknowledged);
}

void fields(Is<ListedIncident> auto& value, auto&& field) {
  fields(value.incident, field);
  VECBENCH_FIELDS(matching_devices, health);
}

void fields(Is<MapGroup> auto& value, auto&& field) { VECBENCH_FIELDS(from, to, health, devices); }

void fields(Is<DeviceMap> auto& value, auto&& field) { VECBENCH_FIELDS(by, groups); }

void fields(Is<Overview> auto& value, auto&& field) {
  VECBENCH_FIELDS(devices, measured, health, actions, open_findings, in_maintenance, retired,
                  retired_in_service, incidents, listed, listed_total, only_in_incidents, map,
                  hosts, models, fleet_devices, label_names, drivers);
}

void fields(Is<FindingList> auto& value, auto&& field) {
  fields(value.page, field);
  VECBENCH_FIELDS(incidents, in_maintenance);
}

}  // namespace vecbench
