#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/action.h"
#include "schema/model/device.h"
#include "schema/model/measurement.h"
#include "schema/model/verdicts.h"
#include "schema/util/time.h"

// A finding is one problem of one device. An incident groups findings that have a common cause.
namespace vecbench {

enum class FindingKind : std::uint8_t {
  regression,
  outlier,
  wrong_result,
  device_fault,
  silent,
  degraded
};
constexpr auto names_of(FindingKind /*tag*/) {
  return std::to_array<std::string_view>(
      {"regression", "outlier", "wrong_result", "device_fault", "silent", "degraded"});
}

// A slowdown ends by itself when the device recovers, as a `degraded` finding does. A fault lasts
// until a person clears it.
constexpr bool is_slowdown(FindingKind kind) {
  return kind == FindingKind::regression || kind == FindingKind::outlier;
}

inline constexpr std::array kFaultKinds = {FindingKind::wrong_result, FindingKind::device_fault};

constexpr bool is_fault(FindingKind kind) { return std::ranges::count(kFaultKinds, kind) > 0; }

enum class FindingState : std::uint8_t { open, acknowledged, resolved, accepted };
constexpr auto names_of(FindingState /*tag*/) {
  return std::to_array<std::string_view>({"open", "acknowledged", "resolved", "accepted"});
}

constexpr bool is_open(FindingState state) {
  return state == FindingState::open || state == FindingState::acknowledged;
}

// Why a finding was resolved. It is `retracted` if later or excluded runs disproved it.
enum class Resolution : std::uint8_t { recovered, retracted, cleared, retired };
constexpr auto names_of(Resolution /*tag*/) {
  return std::to_array<std::string_view>({"recovered", "retracted", "cleared", "retired"});
}

// One setting or reading, such as the driver version, that differs between two runs.
struct Change {
  std::string what;
  std::string before;
  std::string after;
};

// What changed when a finding began.
struct Cause {
  std::string text;
  std::vector<Change> changes;
};

inline constexpr const char* kMissingCode = "missing";

// One occurrence of a wrong result or a device fault.
struct FaultEvent {
  std::string code;
  Timestamp at;
  std::optional<std::string> run_id;
  std::optional<std::string> job_id;
  std::string detail;
};

// The data that a finding rests on.
struct Evidence {
  int runs = 0;  // How many runs show the problem.
  bool confirmed = true;

  // These are set for a slowdown: `level` is its figure, and `baseline` what that should be.
  std::optional<std::string> against;  // "history", "peers" or "expected".
  std::optional<double> baseline;
  std::optional<double> level;
  std::optional<std::string> unit;         // As legacy_unit() spells it.
  std::optional<double> noise_pct;         // The standard deviation between runs, or peers.
  std::optional<double> total_change_pct;  // Includes earlier steps that are still open.
  std::optional<std::string> shape;        // "step", "drift" or "intermittent".
  std::optional<Timestamp> noticed_at;     // The start of the run that confirmed it.
  std::optional<int> peers;
  std::optional<std::string> source;  // Where the expected speed, or the rule, comes from.
  bool may_be_contention = false;

  std::vector<FaultEvent> events;  // For a fault: its first few occurrences, and the last.

  // These are set for a degraded device.
  std::optional<std::string> rule;  // The name of the rule, such as "slow_sm" or "power_brake".
  std::vector<int> sms;             // The ids of the slow SMs.
  std::vector<std::string> units;   // Where it was seen, such as "mma bf16".
  std::optional<int> clean_runs;    // How many in a row those units have had since.
  bool recovering = false;          // Whether a few more clean health runs will end it.
  std::optional<int> readings;      // How many heartbeats and runs show it.
  std::optional<double> threshold;  // The rule's, as it was set for this device.

  // For a degraded device or a fault, the health that its rule gives.
  std::optional<HealthStatus> health;
};

// A person's change to a finding, such as an acknowledgement.
struct OperatorAction {
  Timestamp at;
  std::string action;
  std::optional<std::string> comment;
  std::optional<std::string> by;  // The name of the token that made it.
  bool retest = false;            // Whether it resolved the finding pending a new run.
};

inline constexpr std::string_view kIncidentPrefix = "incident";  // Incident ids start with it.

struct Finding {
  std::string id;
  FindingKind kind = FindingKind::regression;
  FindingState state = FindingState::open;
  std::optional<Resolution> resolution;
  std::string summary;

  std::string device_id;
  std::string model;
  std::string host;
  std::optional<std::int64_t> series_id;
  std::optional<SeriesKey> series;

  std::optional<double> change_pct;  // Negative means slower, in any unit.
  std::optional<std::string> first_run_id;
  std::optional<std::string> last_run_id;
  Timestamp first_seen_at;  // This and the next are times of runs.
  Timestamp last_seen_at;
  Cause cause;
  Evidence evidence;

  Timestamp opened_at;  // This and the next are by this service's clock.
  std::optional<Timestamp> closed_at;
  // Set once a person has accepted or cleared it: the time of the newest run that the action
  // covers.
  std::optional<Timestamp> settled_through;
  std::vector<OperatorAction> actions;
  std::optional<std::string> incident_id;
  bool affects_health = true;  // False if its figure is declared not to affect health.

  // These say what to do, and are absent once the finding is closed.
  std::optional<Action> action;
  std::optional<std::string> advice;
  std::vector<Component> affects;  // It is empty if no one part can be named.
  // A device's findings that share a cause are one problem. All but the one that stands for the
  // problem have that one's id here.
  std::optional<std::string> primary_id;
  std::optional<HealthStatus> health;  // What it makes of its device's health, while it is open.
};

// One device in an incident, represented by its most serious finding there.
struct IncidentMember {
  std::string device_id;
  std::string host;
  std::string model;
  std::string finding_id;
  FindingState state = FindingState::open;
  std::optional<double> change_pct;
};

// Findings on many devices that have one cause, such as a driver upgrade.
struct Incident {
  std::string id;
  FindingKind kind = FindingKind::regression;
  FindingState state = FindingState::open;  // Derived from its findings' states.
  std::string summary;
  std::optional<std::string> what;  // The setting that changed; `after` is its new value.
  std::optional<std::string> after;
  std::optional<double> change_pct;  // The median over its devices.
  Timestamp opened_at;
  std::optional<Timestamp> closed_at;
  int device_count = 0;
  int open_count = 0;
  std::vector<IncidentMember> devices;  // Those still affected come first, slowest first.
  bool affects_health = true;           // The same for all of its findings.
  std::vector<OperatorAction> actions;  // Those taken on the incident as a whole.
};

// The body of a webhook request, other than Slack's.
struct Notification {
  std::string id;     // The same on every retry.
  std::string event;  // "opened" or "resolved".
  Finding finding;    // For an incident, the finding of its first device.
  std::optional<Incident> incident;

  // These describe the finding's device as of the event.
  std::optional<HealthStatus> health;
  std::optional<Action> action;
  std::string host;
  Labels labels;
  std::optional<std::string> serial;
  std::optional<std::string> pci_address;
  std::optional<std::string> link;  // To the dashboard, if the service has a public URL.
};

}  // namespace vecbench
