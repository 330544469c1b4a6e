#pragma once

#include "schema/model/run.h"
#include "server/store/sqlite.h"

// Finds what a host's other devices say about it, for a run that does not say so itself.
namespace vecbench::store {

// Returns the model of each of the host's GPUs that is in service.
std::vector<std::string> gpu_models_on(Connection& db, const std::string& host);

// Returns the driver and the kernel that runs on the host reported nearest to `time`. Only those on
// its side of `limit` count, so that one report never stands for both sides of a change.
Environment software_near(Connection& db, const std::string& host, Timestamp time, Timestamp limit);

}  // namespace vecbench::store
