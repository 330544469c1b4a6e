#include "server/analysis/problem_health.h"

#include <algorithm>
#include <iterator>

namespace vecbench::analysis {

std::vector<Reason> reasons_of_problem(const DeviceHealth& verdict, const std::string& id) {
  std::string primary = id;
  for (const Reason& each : verdict.reasons) {
    if (each.finding_id == id) primary = each.primary_id.value_or(id);
  }
  std::vector<Reason> reasons;
  std::ranges::copy_if(verdict.reasons, std::back_inserter(reasons), [&](const Reason& each) {
    return each.finding_id == primary || each.primary_id == primary || each.incident_id == id;
  });
  return reasons;
}

std::optional<HealthStatus> health_of_problem(const DeviceHealth& verdict, const std::string& id) {
  const std::vector<Reason> reasons = reasons_of_problem(verdict, id);
  if (reasons.empty()) return std::nullopt;
  return std::ranges::max(reasons, {}, &Reason::health).health;
}

void set_health(Finding& finding, const DeviceHealth& verdict) {
  finding.health = is_open(finding.state) ? health_of_problem(verdict, finding.id) : std::nullopt;
}

}  // namespace vecbench::analysis
