#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "schema/model/finding.h"
#include "schema/model/heartbeat.h"
#include "schema/model/run.h"
#include "schema/model/verdicts.h"
#include "server/analysis/incidents.h"
#include "server/analysis/policy.h"

namespace vecbench::analysis {

// The facts by which slowdowns on different devices are seen to be related.
struct SlowdownSignature {
  std::string device_id;
  std::string model;
  std::string benchmark;             // For a `degraded` finding, its rule.
  std::optional<double> change_pct;  // This includes earlier steps that are still open.
  std::optional<CommonCause> common_cause;
};

// The fields of an open or acknowledged finding that decide health.
struct OpenFinding {
  SlowdownSignature signature;
  std::string id;
  FindingKind kind = FindingKind::regression;
  std::string text;
  bool acknowledged = false;
  bool confirmed = true;
  bool may_be_contention = false;
  Timestamp last_seen_at;
  std::optional<std::int64_t> series;
  std::optional<std::string> incident_id;
  std::int64_t seq = 0;
  bool affects_health = true;
  bool recovering = false;
  std::optional<std::string> compute_unit;
  bool is_shared = false;  // Whether many devices share it, which points to a common cause.
  std::optional<HealthStatus> health;  // That which its rule gives.
  std::optional<Action> action;
  std::optional<std::string> advice;
  std::vector<Component> affects;
  std::optional<std::string> primary_id;
};

// Returns the finding's summary, followed by its cause if one is known.
std::string summary_with_cause(const Finding& finding);

// A change in the device's newest run that is not confirmed yet.
struct UnconfirmedChange {
  SeriesKey series;
  double change_pct = 0;
};

inline constexpr const char* kRunsRefusedCode = "runs_refused";

// A device whose heartbeat is overdue. In maintenance, or after a clean stop, it has no finding.
struct OverdueHeartbeat {
  Timestamp since;
  bool was_stopped = false;
};

struct HealthEvidence {
  std::optional<Timestamp> measured_at;  // The time of the newest eligible run.
  std::vector<OpenFinding> findings;
  std::vector<UnconfirmedChange> unconfirmed_changes;
  std::vector<std::string> unconfirmed_symptoms;  // What the newest reading shows, in sentences.
  std::optional<RefusedRuns> refused_runs;
  std::optional<OverdueHeartbeat> overdue;
  std::optional<Reason> retest;  // Set while a re-test is still to be passed.
  // A `node` device has no health suite, so any eligible run of a configured command is a pass.
  bool is_node = false;
  std::optional<Timestamp> command_passed_at;
};

// Decides a device's health and the reasons for it, by the rules in docs/detection.md.
DeviceHealth health_of(const HealthEvidence& evidence, Timestamp now, const Policy& policy);

// When and where a finding began.
struct Onset {
  Timestamp at;
  std::string host;
  std::string finding_id;
};

// Findings of one rule on one model are widespread if they begin on this many hosts within the
// window. The rule, or something outside the cards, is then likelier to be at fault. The cards of
// one host count once, as they share its power and air.
struct WidespreadLimit {
  Seconds window;
  int hosts = 0;
};

// Reaching either of these is enough. `hosts` is how many have the model.
std::array<WidespreadLimit, 2> widespread_limits(int hosts, const Policy& policy);

// Returns the ids of the findings that reach the limit. `onsets` are in order of time.
std::set<std::string> widespread_findings(std::span<const Onset> onsets, WidespreadLimit limit);

// Whether many devices share a slowdown. Of the model's `devices`, `slow` are slow in the same
// benchmark. `slow_after_same_upgrade` counts the devices that slowed down after the same change.
bool is_widespread(int devices, int slow, int slow_after_same_upgrade);

}  // namespace vecbench::analysis
