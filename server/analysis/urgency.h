#pragma once

#include <cstdint>
#include <span>

#include "schema/model/fleet.h"

// Decides which devices and problems an operator sees first.
namespace vecbench::analysis {

// Returns a positive number that is higher for what is more urgent. Health counts most, in the
// order failing, warning, unknown. Then comes what is not acknowledged, then faults, then what the
// hardware reports, and then the largest loss.
std::int64_t urgency_of(HealthStatus health, std::span<const Reason> reasons);

// Whether every problem among the reasons is acknowledged. One that has no finding yet cannot be.
bool is_acknowledged(std::span<const Reason> reasons);

bool needs_attention(const DeviceListing& device);

// Whether incidents say all that is wrong with the device, so that it need not be listed as well.
bool has_only_incidents(const DeviceListing& device);

// If the first reason is acknowledged or part of an incident, moves before it the first one that is
// neither and is as grave.
void lead_with_new_reason(std::vector<Reason>& reasons);

}  // namespace vecbench::analysis
