#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/user_kernel/user_kernel.h"

namespace vecbench {

// Finds the kernel with this name in the PTX or, without a name, the only one that can be a vector
// add. Returns all but its `cubin` and `elements_per_thread`. Otherwise throws a Problem that lists
// the kernels.
UserKernel choose_kernel(std::string_view ptx, const std::optional<std::string>& name);

// Returns whether the PTX has any kernel.
bool has_kernels(std::string_view ptx);

}  // namespace vecbench
