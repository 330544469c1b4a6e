#pragma once

#include "schema/model/finding.h"
#include "schema/model/replies.h"
#include "server/analysis/health.h"
#include "server/store/paging.h"
#include "server/store/run_contents.h"
#include "server/store/selection.h"
#include "server/store/sqlite.h"

namespace vecbench::store {

// The SQL condition that a finding is open, whether or not it is acknowledged.
inline constexpr const char* kIsOpen = "state IN ('open', 'acknowledged')";

struct FindingFilter {
  std::optional<FindingKind> kind;
  std::vector<FindingState> states;  // Empty matches every state.
  std::optional<std::string> device_id;
  std::optional<std::int64_t> series;  // The series' row id.
  bool only_open = false;              // Open or acknowledged.
  std::optional<std::string> incident_id;
  Selection selection;  // This matches the device's current host, labels and model.
  std::optional<Timestamp> last_seen_since;
  // This matches the finding's first or last run. A benchmark must be that of its series, if it has
  // one, and may also name its rule.
  ContentFilter content;
  DeviceSeqs devices;
  std::vector<Action> actions;  // Empty matches every finding.
};

// What sorting and folding need to know of a finding.
struct FindingKey {
  std::int64_t seq = 0;
  std::string id;
  std::string device_id;
  std::optional<std::string> incident_id;
  std::string problem_id;  // The id of its primary finding, or its own. It is empty once closed.
};

// Inserts the finding, or updates the one with its id. Call refresh_summaries() before the commit.
void save_finding(Connection& db, const Finding& finding);

std::optional<Finding> find_finding(Connection& db, const std::string& id);
Page<Finding> list_findings(Connection& db, const FindingFilter& filter, const PageRequest& page);
// Returns matches in no order, and parses none of them.
std::vector<FindingKey> list_finding_keys(Connection& db, const FindingFilter& filter);
// Loads a finding by its row id, and adds the size of its JSON to `bytes`.
std::optional<Finding> finding_at(Connection& db, std::int64_t seq, std::size_t& bytes);
// Returns matches oldest first.
std::vector<Finding> all_findings(Connection& db, const FindingFilter& filter);
std::vector<GroupCount> count_findings(Connection& db, const FindingFilter& filter,
                                       const GroupBy& by);

// Returns the row ids of the devices that have a match.
std::vector<std::int64_t> devices_with_findings(Connection& db, const FindingFilter& filter);

enum class WhichFindings : std::uint8_t {
  open,
  // Closing these findings mended nothing: a silence that goes on and, if devices are named, the
  // findings that retiring closed.
  closed_by_retiring
};

// These return only what health needs and parse no finding, so that thousands cost little. The
// first sorts oldest first. The second is unordered. It includes `degraded` findings, and omits
// slowdowns that do not affect health.
std::vector<analysis::OpenFinding> list_open_findings(Connection& db, const DeviceIds& devices,
                                                      WhichFindings which = WhichFindings::open);
std::vector<analysis::SlowdownSignature> list_open_slowdowns(Connection& db,
                                                             const std::string& device_id);

}  // namespace vecbench::store
