#pragma once

#include "schema/util/text.h"

namespace vecbench {

// Returns whether the names are equal, apart from letter case and a domain that one of them lacks.
inline bool may_be_same_host(std::string_view a, std::string_view b) {
  const std::string first = lower(a) + ".";
  const std::string second = lower(b) + ".";
  return first.starts_with(second) || second.starts_with(first);
}

}  // namespace vecbench
