#pragma once

#include <algorithm>

#include "schema/util/text.h"

namespace vecbench {

// Returns the usual spelling of a name that a person typed: " My-Probe" is "my_probe".
inline std::string normalized_name(std::string_view typed) {
  std::string name = lower(trim(typed));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace vecbench
