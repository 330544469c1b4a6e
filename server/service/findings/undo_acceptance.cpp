#include "server/service/findings/undo_acceptance.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "server/analysis/slow_links.h"
#include "server/store/detectors.h"
#include "server/store/devices.h"
#include "server/store/findings.h"

namespace vecbench {
namespace {

Problem cannot_undo(const Finding& finding, const std::string& reason) {
  return {ProblemKind::conflict,
          fmt::format("The acceptance of {} cannot be undone. {}", finding.id, reason), "state"};
}

std::vector<Finding> accepted_on(store::Connection& db, const std::string& device_id) {
  return store::all_findings(db, {.states = {FindingState::accepted}, .device_id = device_id});
}

// `staying` are the device's findings that will still be accepted.
void check_undo(store::Connection& db, const Finding& finding, std::span<const Finding> staying) {
  if (store::is_retired(db, finding.device_id))
    throw cannot_undo(finding, "Its device is retired. Put that back in service first.");
  for (const Finding& other : staying) {
    const bool is_same_measure =
        other.series_id == finding.series_id && other.evidence.rule == finding.evidence.rule;
    if (is_same_measure && other.settled_through && other.first_seen_at > finding.first_seen_at) {
      throw cannot_undo(
          finding,
          fmt::format("The later finding {} was accepted too. Undo that first.", other.id));
    }
  }
  if (finding.kind != FindingKind::regression || !finding.settled_through) return;
  const auto checkpoint = store::find_retention_checkpoint(db, finding.series_id.value_or(0));
  if (checkpoint && checkpoint->until > finding.settled_through) {
    throw cannot_undo(finding,
                      fmt::format("Retention has thinned the runs up to {}, so the old baseline "
                                  "is gone.",
                                  format_time_to_second(checkpoint->until.value_or(Timestamp()))));
  }
}

bool was_accepted_with(const Finding& finding, const Finding& primary) {
  return analysis::is_accepted_with_members(primary) && finding.primary_id == primary.id &&
         finding.closed_at >= primary.closed_at;
}

// Returns the device's accepted findings that are chosen, and those that were accepted because they
// were. The newest comes first, since an acceptance can rest on an earlier one.
std::vector<Finding> plan_undo(store::Connection& db, const std::string& device_id,
                               const auto& is_chosen) {
  const std::vector<Finding> accepted = accepted_on(db, device_id);
  std::vector<Finding> undone;
  std::vector<Finding> staying;
  for (const Finding& finding : accepted) {
    const bool is_undone =
        is_chosen(finding) || std::ranges::any_of(accepted, [&](const Finding& each) {
          return is_chosen(each) && was_accepted_with(finding, each);
        });
    (is_undone ? undone : staying).push_back(finding);
  }
  std::ranges::sort(undone, std::greater(), &Finding::first_seen_at);
  for (const Finding& finding : undone) check_undo(db, finding, staying);
  return undone;
}

}  // namespace

std::vector<Finding> findings_to_undo(store::Connection& db, const Finding& finding) {
  return plan_undo(db, finding.device_id,
                   [&](const Finding& each) { return each.id == finding.id; });
}

std::vector<Finding> findings_to_undo(store::Connection& db, const std::string& incident_id,
                                      const std::string& device_id) {
  if (store::is_retired(db, device_id)) return {};
  return plan_undo(db, device_id,
                   [&](const Finding& each) { return each.incident_id == incident_id; });
}

void undo_acceptances(Judge& judge, std::vector<Finding> findings, const FindingPatch& patch,
                      bool with_incident) {
  for (Finding& finding : findings) {
    finding.actions.push_back(
        {now(), std::string(name_of(FindingState::open)), patch.comment, patch.by});
    judge.undo_acceptance(std::move(finding), with_incident);
  }
}

}  // namespace vecbench
