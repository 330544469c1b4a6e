#pragma once

#include <span>

#include "schema/model/overview.h"
#include "server/analysis/policy.h"
#include "server/store/findings.h"

namespace vecbench {

enum class FindingOrder : std::uint8_t { newest, gravity };
constexpr auto names_of(FindingOrder /*tag*/) {
  return std::to_array<std::string_view>({"newest", "gravity"});
}

struct FindingListQuery {
  store::FindingFilter filter;
  store::PageRequest page;
  FindingOrder order = FindingOrder::newest;
  bool folds = false;  // Whether the first of an incident's findings stands for them all.
};

// Returns a page of findings, with their health. Gravity is not stored, so this works it out for
// every match, and a finding whose gravity changes between two pages may be on both or neither.
FindingList read_finding_list(store::Connection& db, const FindingListQuery& query,
                              const analysis::Policy& policy);

// Sets the health of each finding that is open.
void add_finding_health(store::Connection& db, const analysis::Policy& policy,
                        std::span<Finding> findings);

}  // namespace vecbench
