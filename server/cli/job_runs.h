#pragma once

#include "server/cli/client.h"

namespace vecbench::cli {

// Returns the job's runs. A command for a whole node may have made one for each of its GPUs.
std::vector<Run> runs_of_job(Client& client, const Job& job);

}  // namespace vecbench::cli
