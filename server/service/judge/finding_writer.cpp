#include "server/service/judge/finding_writer.h"

#include <algorithm>

#include "schema/util/ids.h"
#include "server/analysis/advice.h"
#include "server/analysis/problems.h"
#include "server/analysis/slow_links.h"
#include "server/store/devices.h"
#include "server/store/findings.h"
#include "server/store/series_states.h"

namespace vecbench {

constexpr std::size_t kCachedGroups = 16;

std::int64_t FindingWriter::group_seq(const analysis::PeerGroup& group) {
  for (const auto& [known, seq] : groups_) {
    if (known == group) return seq;
  }
  if (groups_.size() == kCachedGroups) groups_.erase(groups_.begin());
  return groups_.emplace_back(group, store::peer_group_seq(db, group)).second;
}

std::string FindingWriter::record(Finding found, const Finding* stored) {
  if (stored == nullptr) {
    found.id = new_id("finding");
    found.opened_at = now();
  } else {
    found.id = stored->id;
    found.opened_at = stored->opened_at;
    found.actions = stored->actions;
    found.closed_at = stored->closed_at;
    found.incident_id = stored->incident_id;
    found.settled_through = stored->settled_through;
    analysis::keep_link_verdict(found, *stored);
    // These change seldom, and queue_notifications() corrects them if they do.
    found.primary_id = stored->primary_id;
    found.advice = stored->advice;
    if (!found.action) found.action = stored->action;
    if (found.affects.empty()) found.affects = stored->affects;
    if (stored->settled_through) {
      found.state = stored->state;
      found.resolution = stored->resolution;
    }
  }
  if (found.state == FindingState::open && !found.actions.empty() &&
      found.actions.back().action == "acknowledged")
    found.state = FindingState::acknowledged;
  if (is_open(found.state) && store::is_retired(db, found.device_id)) {
    found.state = FindingState::resolved;
    found.resolution = Resolution::retired;
  }
  if (stored != nullptr && is_open(stored->state) &&
      analysis::has_come_to_fail(*stored, found, policy))
    worsened_.insert(found.id);
  std::string id = found.id;
  save(std::move(found), stored != nullptr && is_open(stored->state));
  return id;
}

void FindingWriter::close(const Finding& stored, Resolution resolution) {
  Finding closed = stored;
  closed.state = FindingState::resolved;
  closed.resolution = resolution;
  record(std::move(closed), &stored);
}

void FindingWriter::merge(FindingWriter other) {
  runs_.merge(std::move(other.runs_));
  std::ranges::move(other.opened_or_closed_, std::back_inserter(opened_or_closed_));
  changed_devices_.merge(other.changed_devices_);
  worsened_.merge(other.worsened_);
}

void FindingWriter::save(Finding finding, bool was_open) {
  const bool stays_open = is_open(finding.state);
  if (stays_open) finding.closed_at.reset();
  if (!stays_open && !finding.closed_at) finding.closed_at = now();
  if (!stays_open) analysis::withdraw_advice(finding);
  // This is right unless the device's labels or other findings matter, which are looked at later.
  if (stays_open && !finding.advice) analysis::advise(finding, {}, policy);
  // A finding that reopens leaves its old incident.
  if (stays_open && !was_open) finding.incident_id.reset();
  store::save_finding(db, finding);
  if (stays_open || was_open) changed_devices_.insert(finding.device_id);
  if (stays_open != was_open) opened_or_closed_.push_back(std::move(finding));
}

Finding slowdown_finding(FindingKind kind, const store::SeriesRow& series, const Run& first,
                         const Run& last, double from, double level) {
  const analysis::SpeedScale scale(series.key);
  return {.kind = kind,
          .device_id = series.device_id,
          .model = last.device.model,
          .host = last.device.host,
          .series_id = series.seq,
          .series = series.key,
          .change_pct = analysis::change_pct(level - from),
          .first_run_id = first.id,
          .last_run_id = last.id,
          .first_seen_at = first.started_at,
          .last_seen_at = last.started_at,
          .evidence = {.baseline = scale.figure(from),
                       .level = scale.figure(level),
                       .unit = legacy_unit(series.key.unit),
                       .may_be_contention =
                           analysis::may_be_contended(last, series.key, series.traits)},
          .affects_health = series.traits.affects_health};
}

}  // namespace vecbench
