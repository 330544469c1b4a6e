#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/model/finding.h"
#include "schema/model/verdicts.h"

// The part that one problem has in a device's health. `id` is that of any finding of the problem,
// or of an incident.
namespace vecbench::analysis {

std::vector<Reason> reasons_of_problem(const DeviceHealth& verdict, const std::string& id);

// Returns the health that the problem alone would give, or nothing if it has no part.
std::optional<HealthStatus> health_of_problem(const DeviceHealth& verdict, const std::string& id);

// Gives the finding the health of its problem, or none if it is closed.
void set_health(Finding& finding, const DeviceHealth& verdict);

}  // namespace vecbench::analysis
