#include "server/service/findings/finding_patch.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/analysis/rules.h"
#include "server/analysis/slow_links.h"
#include "server/service/judge/retests.h"
#include "server/store/findings.h"
#include "server/store/retests.h"
#include "server/store/series_states.h"

namespace vecbench {
namespace {

// Returns the time up to which closing the finding covers runs. It is a run's time, not the
// clock's, so that history can be imported later. A fault is covered only up to its last event.
Timestamp covered_through(store::Connection& db, const Finding& finding) {
  const auto state = store::find_series_state(db, finding.series_id.value_or(0));
  return state ? std::max(finding.last_seen_at, state->measured_at) : finding.last_seen_at;
}

}  // namespace

void require_open(const std::string& id, FindingState state) {
  if (is_open(state)) return;
  const char* way_back =
      state == FindingState::accepted ? " To undo the acceptance, set its state to open." : "";
  throw Problem(
      ProblemKind::conflict,
      fmt::format("{} is already {}, and cannot be changed.{}", id, name_of(state), way_back),
      "state");
}

void check_change(const Finding& finding, FindingState to) {
  require_open(finding.id, finding.state);
  if (to == FindingState::resolved && is_slowdown(finding.kind)) {
    throw Problem(ProblemKind::invalid,
                  "A slowdown resolves itself when the device recovers. To keep the new level, "
                  "accept it. If its runs are wrong, exclude them.",
                  "state");
  }
  const bool is_degraded = finding.kind == FindingKind::degraded;
  if (to == FindingState::resolved && is_degraded) {
    throw Problem(ProblemKind::invalid,
                  "A degraded finding resolves itself once clean runs or readings show that it is "
                  "over. To keep the device as it is, accept it. If its runs are wrong, exclude "
                  "them.",
                  "state");
  }
  if (to == FindingState::accepted && finding.evidence.rule == analysis::kGpuLostRule) {
    throw Problem(ProblemKind::invalid,
                  "A lost GPU cannot be accepted. Reboot its node, or retire the device.", "state");
  }
  if (to == FindingState::accepted && !is_slowdown(finding.kind) && !is_degraded) {
    throw Problem(ProblemKind::invalid,
                  fmt::format("A {} finding cannot be accepted, as it has no level. Resolve it "
                              "once it is dealt with.",
                              name_of(finding.kind)),
                  "state");
  }
}

bool undoes_acceptance(FindingState from, const FindingPatch& patch) {
  return from == FindingState::accepted && patch.state == FindingState::open;
}

void apply_patch(store::Connection& db, Judge& judge, Finding finding, const FindingPatch& patch) {
  if (patch.retest && !is_fault(finding.kind) && finding.kind != FindingKind::silent)
    throw invalid("retest", "is for faults. A {} finding ends by itself.", name_of(finding.kind));
  const bool asks_for_retest = patch.retest && !store::has_retests(db, finding.id);
  if (asks_for_retest) require_retest(db, finding);
  if (patch.state == finding.state && !patch.comment && !asks_for_retest) return;
  finding.actions.push_back(
      {now(), std::string(name_of(patch.state)), patch.comment, patch.by, asks_for_retest});
  if (patch.state == finding.state) {
    store::save_finding(db, finding);
    return;
  }
  check_change(finding, patch.state);
  finding.state = patch.state;
  if (patch.state == FindingState::resolved) finding.resolution = Resolution::cleared;
  if (!is_open(patch.state)) finding.settled_through = covered_through(db, finding);
  judge.finding_changed(finding);
  if (patch.state != FindingState::accepted || !analysis::is_accepted_with_members(finding)) return;
  // Whoever accepts a narrow slot, say, accepts the slow copies that it explains.
  for (Finding& each :
       store::all_findings(db, {.device_id = finding.device_id, .only_open = true})) {
    if (each.primary_id == finding.id && is_slowdown(each.kind))
      apply_patch(db, judge, std::move(each), patch);
  }
}

}  // namespace vecbench
