#pragma once

#include "server/store/sqlite.h"

// The names and totals of the whole fleet, for filters and menus. None of this reads every device.
namespace vecbench::store {

// Whether a device is on that host, or a run was made there.
bool is_known_host(Connection& db, const std::string& host);

// Counts the devices that are not retired, other than CPUs with no run and no open finding.
int count_fleet_devices(Connection& db);

// Each returns at most 1000, in natural order.
std::vector<std::string> list_label_names(Connection& db);
std::vector<std::string> list_drivers(Connection& db);

}  // namespace vecbench::store
