#include "server/import/cuda_errors.h"

#include <fmt/core.h>

#include "server/import/parsing.h"

namespace vecbench::importing {

std::optional<JobError> hardware_failure_in(std::string_view tool, std::string_view message) {
  const std::string key = slug(message);
  for (const std::string part : {"ECC", "NVLink"}) {
    // Tools print either the error's name or its description.
    if (contains(key, lower(part) + "uncorrectable") ||
        contains(key, "uncorrectable" + lower(part))) {
      return JobError{ErrorCode::hardware_failure,
                      fmt::format("{} stopped at an uncorrectable {} error.", tool, part)};
    }
  }
  return std::nullopt;
}

}  // namespace vecbench::importing
