#pragma once

#include <map>

#include "server/store/series_states.h"

namespace vecbench::store {

// Returns when a configured command last gave an eligible figure for each `node` device.
std::map<std::string, Timestamp> last_command_passes(Connection& db, const DeviceIds& devices);

}  // namespace vecbench::store
