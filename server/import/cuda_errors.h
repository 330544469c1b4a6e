#pragma once

#include <optional>

#include "schema/model/run.h"

namespace vecbench::importing {

// Returns a hardware failure, if the error that a tool printed is one that only faulty hardware
// gives: an uncorrectable ECC or NVLink error. Any other may come from a setting or from a bug.
std::optional<JobError> hardware_failure_in(std::string_view tool, std::string_view message);

}  // namespace vecbench::importing
