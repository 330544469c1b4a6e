#include "server/store/retests.h"

#include <utility>

namespace vecbench::store {
namespace {

constexpr int kPassesKept = 4;
// The column `suite` holds either a suite, or a configured command after this prefix.
constexpr std::string_view kCommandPrefix = "command ";

// It selects the re-tests that have fewer passes than its parameter.
constexpr const char* kSelectRetests =
    "SELECT seq, finding_id, device_id, failed_run_id, suite, benchmark, dtype, sms, is_ours, "
    "asked_at, last_failed_at, clock_lead FROM retests WHERE ? > (SELECT count(*) FROM "
    "retest_passes WHERE retest_seq = retests.seq AND NOT EXISTS (SELECT 1 FROM runs WHERE "
    "runs.id = retest_passes.run_id AND excluded))";

Retest read_retest(const Rows& row) {
  Retest retest{.clock_lead = Seconds(row.real(11))};
  analysis::RetestNeed& need = retest.need;
  row.read(0, retest.seq, retest.finding_id, retest.device_id, retest.failed_run_id, need.suite,
           need.benchmark, need.dtype, need.sms, need.is_ours, retest.asked_at,
           retest.last_failed_at);
  if (need.suite.starts_with(kCommandPrefix))
    need.command = std::exchange(need.suite, "").substr(kCommandPrefix.size());
  return retest;
}

}  // namespace

void insert_retest(Connection& db, const Retest& retest) {
  const analysis::RetestNeed& need = retest.need;
  const std::string suite =
      need.command.empty() ? need.suite : std::string(kCommandPrefix) + need.command;
  db.execute("INSERT INTO retests VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
             retest.finding_id, retest.device_id, retest.failed_run_id, suite, need.benchmark,
             need.dtype, need.sms, need.is_ours, retest.asked_at, retest.last_failed_at,
             retest.clock_lead.count());
}

bool has_retests(Connection& db, const std::string& finding_id) {
  return db.integer("SELECT 1 FROM retests WHERE finding_id = ?", finding_id).has_value();
}

std::vector<Retest> retests_to_record(Connection& db, const std::string& device_id) {
  return db.all(Sql(kSelectRetests, kPassesKept).add("AND device_id = ?", device_id), read_retest);
}

void record_retest_pass(Connection& db, std::int64_t retest_seq, const std::string& run_id) {
  db.execute("INSERT OR IGNORE INTO retest_passes VALUES (?, ?)", retest_seq, run_id);
}

std::vector<Retest> pending_retests(Connection& db, const DeviceIds& devices) {
  Sql sql(kSelectRetests, 1);
  sql.add("AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = failed_run_id AND excluded)");
  return db.all(sql.add_list("AND device_id IN", devices), read_retest);
}

}  // namespace vecbench::store
