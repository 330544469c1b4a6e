#pragma once

#include "engine/jobs/plan.h"
#include "server/service/jobs/inventory.h"

namespace vecbench {

// Throws a Problem if the request, which names a configured command, tries to steer that.
void check_command_fields(const JobRequest& request);

// Plans a job for a configured command, or else as make_plan() does. Throws a Problem if the device
// can never run the request.
Plan plan_command_or_benchmark(const JobRequest& request, const Device& device,
                               const Catalog& catalog, Inventory& inventory);

}  // namespace vecbench
