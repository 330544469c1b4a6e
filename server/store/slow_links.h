#pragma once

#include <set>
#include <string>

#include "server/store/sqlite.h"

// The queries behind giving the finding of a slow link to the device that is at fault.
namespace vecbench::store {

// Returns the devices whose series are behind the open findings on links, among the findings of
// devices that have changed since the last refresh_summaries().
std::set<std::string> devices_with_changed_slow_links(Connection& db);

void clear_unconfirmed_change(Connection& db, std::int64_t series);

}  // namespace vecbench::store
