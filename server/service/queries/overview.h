#pragma once

#include "schema/model/overview.h"
#include "server/analysis/policy.h"
#include "server/service/queries/device_conditions.h"

namespace vecbench {

struct OverviewQuery {
  store::Selection selection;
  DeviceConditions conditions;
  std::optional<bool> retired = false;  // Nullopt matches both kinds.
  Dimension by;                         // The map's.
  bool lists_all = false;               // If false, only devices that need attention are listed.
  std::size_t limit = 0;                // The most devices to list.
};

// Answers GET /overview. It reads the health of each selected device, but not their figures.
Overview read_overview(store::Connection& db, const OverviewQuery& query,
                       const analysis::Policy& policy);

}  // namespace vecbench
