#include "server/service/judge/notifications.h"

#include <algorithm>
#include <map>
#include <set>

#include "schema/util/ids.h"
#include "server/analysis/advice.h"
#include "server/analysis/problems.h"
#include "server/analysis/slow_links.h"
#include "server/service/judge/incidents.h"
#include "server/service/map_to_vector.h"
#include "server/store/devices.h"
#include "server/store/findings.h"
#include "server/store/incidents.h"
#include "server/store/outbox.h"
#include "server/store/series_states.h"

namespace vecbench {
namespace {

using analysis::CommonCause;

constexpr Seconds kWorsenedHold{90};

struct Hold {
  Seconds time;  // How long a notification waits for an incident to form.
  std::set<std::string> devices;
};

// The causes that may have made an incident.
using Holds = std::map<CommonCause, Hold>;

// Returns how long the finding's notification waits, and adds its cause to `holds`.
Seconds hold_for(FindingWriter& writer, const Finding& finding, Holds& holds) {
  const auto cause = analysis::common_cause_of(finding);
  if (!cause) return {};
  const auto [known, is_new] = holds.try_emplace(*cause);
  if (is_new) known->second.time = hold_time(writer, *cause);
  known->second.devices.insert(finding.device_id);
  return known->second.time;
}

void notify_opened(store::Connection& db, Finding finding, Seconds hold) {
  store::set_notification_suppressed(db, finding.id, false);
  store::enqueue_notification(db, {new_id("event"), "opened", std::move(finding)}, hold);
}

// Whether the newest run of the finding's kind no longer shows it, so that it will probably end.
bool is_recovering(store::Connection& db, const Finding& finding) {
  if (!finding.series_id) return finding.evidence.clean_runs > 0;
  const auto state = store::find_series_state(db, *finding.series_id);
  return state && state->measured_at > finding.last_seen_at;
}

// Brings the actions and the grouping of a device's open findings up to date.
std::vector<analysis::ProblemFindings> regroup(FindingWriter& writer, const std::string& device_id,
                                               std::vector<Finding>& findings) {
  Labels labels;
  if (!writer.policy.rule_overrides.empty())
    labels = store::find_device(writer.db, device_id).value_or(DeviceRecord()).labels;
  const auto derived = [](const Finding& each) {
    return std::tuple(each.action, each.advice, each.affects, each.primary_id,
                      each.evidence.health);
  };
  const auto before = map_to_vector(findings, derived);
  for (Finding& finding : findings) analysis::advise(finding, labels, writer.policy);
  auto problems = analysis::group_into_problems(findings, writer.policy);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (derived(findings[i]) != before[i]) store::save_finding(writer.db, findings[i]);
  }
  return problems;
}

// What has happened to one device's findings in this transaction.
struct FindingChanges {
  analysis::DeviceEvents events;
  std::set<std::string> opened;  // Finding ids.
  bool was_postponed = false;    // If so, an incident has had its time to form.
};

// The findings that have come to fail their device, and the incidents that they are in.
struct Worsened {
  std::set<std::string> findings;
  std::set<std::string> incidents;
};

// Whether a later step of the same series was sent, which gave the series' whole loss.
bool is_superseded(store::Connection& db, const Finding& finding,
                   const std::vector<Finding>& open) {
  return finding.series_id && std::ranges::any_of(open, [&](const Finding& each) {
           return each.series_id == finding.series_id &&
                  each.first_seen_at > finding.first_seen_at &&
                  !store::is_notification_suppressed(db, each.id);
         });
}

void note_worsened_incident(store::Connection& db, const Finding& finding, Worsened& worsened) {
  if (!finding.incident_id || finding.kind != FindingKind::degraded) return;
  if (store::postpones_notifications(db, finding.device_id)) {
    store::postpone_notification(db, {finding.device_id, *finding.incident_id});
  } else {
    worsened.incidents.insert(*finding.incident_id);
  }
}

void notify_or_postpone(FindingWriter& writer, const Finding& finding,
                        const FindingChanges& changes, bool has_worsened, Holds& holds) {
  store::Connection& db = writer.db;
  if (store::postpones_notifications(db, finding.device_id)) {
    store::postpone_notification(
        db, {finding.device_id, finding.id, has_worsened, changes.events.has_sent_end});
    return;
  }
  const bool is_new = changes.opened.contains(finding.id) && !changes.was_postponed;
  // A finding that takes another's place does not wait, or the card would look recovered.
  const bool may_wait =
      store::withdraw_held(db, finding.id) || (is_new && !changes.events.has_sent_end);
  notify_opened(db, finding, may_wait ? hold_for(writer, finding, holds) : Seconds());
  if (analysis::is_failing(finding, writer.policy)) store::set_sent_as_failing(db, finding.id);
}

void notify_problems(FindingWriter& writer, const std::string& device_id,
                     const FindingChanges& changes, Worsened& worsened, Holds& holds) {
  store::Connection& db = writer.db;
  auto findings = store::all_findings(db, {.device_id = device_id, .only_open = true});
  for (const analysis::ProblemFindings& problem : regroup(writer, device_id, findings)) {
    const auto members = map_to_vector(problem, [&](const Finding* each) {
      const bool is_sent = !store::is_notification_suppressed(db, each->id);
      const bool is_new = changes.opened.contains(each->id);
      const bool has_worsened =
          worsened.findings.contains(each->id) && !store::was_sent_as_failing(db, each->id);
      if (has_worsened) note_worsened_incident(db, *each, worsened);
      return analysis::ProblemMember{each, is_sent, !is_sent && !is_new && is_recovering(db, *each),
                                     has_worsened && !each->incident_id};
    });
    const Finding* chosen = analysis::finding_to_send(members, changes.events, writer.policy);
    if (chosen == nullptr) continue;
    const bool is_new = changes.opened.contains(chosen->id);
    if (!is_new && is_superseded(db, *chosen, findings)) continue;
    notify_or_postpone(writer, *chosen, changes, worsened.findings.contains(chosen->id), holds);
  }
}

}  // namespace

void queue_notifications(FindingWriter& writer) {
  store::Connection& db = writer.db;
  Holds holds;
  std::set<std::string> incidents_to_check;
  std::map<std::string, FindingChanges> changes;
  for (Finding& finding : writer.take_opened_or_closed()) {
    if (is_open(finding.state)) {
      // The finding of a slow link may have passed to another device since it opened.
      if (analysis::is_slow_link(finding))
        finding = store::find_finding(db, finding.id).value_or(finding);
      hold_for(writer, finding, holds);
      store::set_notification_suppressed(db, finding.id, true);
      changes[finding.device_id].events.has_opened = true;
      changes[finding.device_id].opened.insert(finding.id);
      continue;
    }
    if (finding.incident_id) incidents_to_check.insert(*finding.incident_id);
    if (store::is_notification_suppressed(db, finding.id)) continue;
    changes[finding.device_id].events.has_sent_end = true;
    store::release_held(db, finding.id);
    store::enqueue_notification(db, {new_id("event"), "resolved", std::move(finding)});
  }
  Worsened worsened{writer.take_worsened()};
  for (const std::string& id : writer.take_changed_devices())
    notify_problems(writer, id, changes[id], worsened, holds);
  // The hold lets a node's cards, which worsen one after another, make one notification.
  for (const std::string& id : worsened.incidents)
    notify_incident(db, id, "opened", std::min(writer.policy.incident_window, kWorsenedHold));
  for (const auto& [cause, hold] : holds) group_into_incident(writer, cause, hold.devices);
  for (const std::string& id : incidents_to_check) {
    if (store::close_incident_if_over(db, id)) notify_incident(db, id, "resolved");
  }
}

void queue_postponed_notifications(FindingWriter& writer,
                                   const std::vector<store::PostponedNotification>& postponed) {
  store::Connection& db = writer.db;
  std::map<std::string, FindingChanges> changes;
  Worsened worsened;
  for (const store::PostponedNotification& each : postponed) {
    if (each.subject.starts_with(kIncidentPrefix)) {
      const auto open = store::all_findings(
          db, {.device_id = each.device_id, .only_open = true, .incident_id = each.subject});
      if (!open.empty()) worsened.incidents.insert(each.subject);
      continue;
    }
    const auto finding = store::find_finding(db, each.subject);
    if (!finding || !is_open(finding->state)) continue;
    FindingChanges& own = changes[each.device_id];
    own.was_postponed = own.events.has_opened = true;
    own.events.has_sent_end = own.events.has_sent_end || each.has_sent_end;
    own.opened.insert(each.subject);
    if (each.has_worsened && analysis::is_failing(*finding, writer.policy))
      worsened.findings.insert(each.subject);
  }
  Holds holds;
  for (const auto& [id, own] : changes) notify_problems(writer, id, own, worsened, holds);
  for (const std::string& id : worsened.incidents) notify_incident(db, id, "opened");
}

}  // namespace vecbench
