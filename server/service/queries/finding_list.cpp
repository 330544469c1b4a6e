#include "server/service/queries/finding_list.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "server/analysis/problem_health.h"
#include "server/analysis/urgency.h"
#include "server/service/queries/device_batches.h"
#include "server/service/queries/incident_shares.h"
#include "server/store/maintenance.h"

namespace vecbench {
namespace {

using store::FindingKey;

// A closed finding has the default, and so comes last.
struct Gravity {
  std::int64_t urgency = 0;
  std::optional<HealthStatus> health;
};
using GravityByProblem = std::unordered_map<std::string, Gravity>;  // By the primary finding's id.

void add_problems(GravityByProblem& problems, const DeviceHealth& verdict,
                  std::span<const analysis::OpenFinding> findings) {
  for (const analysis::OpenFinding& finding : findings) {
    const auto [problem, is_new] = problems.try_emplace(finding.primary_id.value_or(finding.id));
    if (!is_new) continue;
    const auto health = analysis::health_of_problem(verdict, finding.id);
    problem->second = {analysis::urgency_of(health.value_or(HealthStatus::healthy),
                                            analysis::reasons_of_problem(verdict, finding.id)),
                       health};
  }
}

GravityByProblem read_gravity(store::Connection& db, store::FindingFilter filter,
                              const analysis::Policy& policy) {
  filter.only_open = true;
  GravityByProblem problems;
  const auto add_batch = [&](std::span<DeviceListing> devices, const HealthSnapshot& snapshot) {
    for (DeviceListing& device : devices) {
      add_problems(problems, {.reasons = std::move(device.reasons)},
                   snapshot.findings_of(device.id));
    }
  };
  visit_devices(db, policy, store::devices_with_findings(db, filter), store::WithLabels::no,
                add_batch, WithFigures::no);
  return problems;
}

struct PlacedFinding {
  store::Cursor place;  // Its time is the finding's urgency, if the list is sorted by that.
  const FindingKey* key = nullptr;
};

bool is_before(const store::Cursor& a, const store::Cursor& b) {
  return std::tie(a.time, a.seq) > std::tie(b.time, b.seq);
}

// Keeps only the first finding of each incident, and none that share a cause with one in it.
void fold_incidents(std::vector<PlacedFinding>& findings) {
  std::unordered_set<std::string_view> problems;
  for (const PlacedFinding& each : findings) {
    if (each.key->incident_id && each.key->problem_id == each.key->id)
      problems.insert(each.key->id);
  }
  std::unordered_set<std::string_view> seen;
  std::erase_if(findings, [&](const PlacedFinding& each) {
    const FindingKey& key = *each.key;
    return key.incident_id ? !seen.insert(*key.incident_id).second
                           : problems.contains(key.problem_id);
  });
}

Page<Finding> read_placed_page(store::Connection& db, const std::vector<PlacedFinding>& findings,
                               const store::PageRequest& request) {
  Page<Finding> page;
  std::size_t bytes = 0;
  store::Cursor last;
  for (const PlacedFinding& each : findings) {
    if (!is_before(request.after, each.place)) continue;
    if (page.items.size() == request.limit || bytes >= store::kPageBytes) {
      page.next = store::format_cursor(last);
      break;
    }
    last = each.place;
    if (auto finding = store::finding_at(db, last.seq, bytes))
      page.items.push_back(std::move(*finding));
  }
  return page;
}

}  // namespace

FindingList read_finding_list(store::Connection& db, const FindingListQuery& query,
                              const analysis::Policy& policy) {
  const std::vector<FindingKey> keys = store::list_finding_keys(db, query.filter);
  const GravityByProblem problems = read_gravity(db, query.filter, policy);
  std::vector<PlacedFinding> placed;
  placed.reserve(keys.size());
  IncidentShares incidents;
  for (const FindingKey& key : keys) {
    const auto problem = problems.find(key.problem_id);
    const Gravity gravity = problem == problems.end() ? Gravity() : problem->second;
    placed.push_back({{query.order == FindingOrder::gravity ? gravity.urgency : 0, key.seq}, &key});
    if (query.folds && key.incident_id)
      incidents.add(*key.incident_id, key.device_id, gravity.health);
  }
  std::ranges::sort(placed, is_before, &PlacedFinding::place);
  if (query.folds) fold_incidents(placed);

  FindingList list{read_placed_page(db, placed, query.page)};
  add_finding_health(db, policy, list.page.items);
  std::set<std::string> in_maintenance;
  for (const Finding& finding : list.page.items) {
    if (auto incident = incidents.read(db, finding.incident_id.value_or("")))
      list.incidents.push_back(std::move(*incident));
    if (store::maintenance_of(db, finding.device_id)) in_maintenance.insert(finding.device_id);
  }
  list.in_maintenance.assign(in_maintenance.begin(), in_maintenance.end());
  return list;
}

void add_finding_health(store::Connection& db, const analysis::Policy& policy,
                        std::span<Finding> findings) {
  std::set<std::string> ids;
  for (const Finding& finding : findings) {
    if (is_open(finding.state)) ids.insert(finding.device_id);
  }
  const HealthSnapshot snapshot(db, policy, std::vector<std::string>(ids.begin(), ids.end()));
  for (Finding& finding : findings) {
    if (is_open(finding.state)) analysis::set_health(finding, snapshot.of(finding.device_id));
  }
}

}  // namespace vecbench
