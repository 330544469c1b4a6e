#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

namespace vecbench {

// Writes host names as a Slurm host list, such as "a1,gpu[08-10,15]". A list of more than 20 ranges
// is cut, and then ends like " and 7 more".
std::string summarize_hosts(const std::unordered_set<std::string_view>& hosts);

}  // namespace vecbench
