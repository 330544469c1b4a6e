#include "server/store/fleet_names.h"

#include <algorithm>

#include "schema/util/hostlist.h"
#include "server/store/findings.h"

namespace vecbench::store {
namespace {

std::vector<std::string> sorted_names(Connection& db, const char* query) {
  auto names = db.all(Sql(query).add("LIMIT 1000"),
                      [](const Rows& row) { return std::string(row.text(0)); });
  std::ranges::sort(names, natural_less);
  return names;
}

}  // namespace

bool is_known_host(Connection& db, const std::string& host) {
  const Sql sql(
      "SELECT 1 FROM devices WHERE host = ?1 UNION ALL SELECT 1 FROM origins WHERE host = ?1",
      host);
  return db.integer(sql).has_value();
}

int count_fleet_devices(Connection& db) {
  Sql sql("SELECT (SELECT total(devices) FROM device_counts) - count(*) FROM devices");
  sql.add("WHERE kind = 'cpu' AND last_run_at IS NULL AND retired_at IS NULL AND NOT EXISTS")
      .add("(SELECT 1 FROM findings WHERE device_id = devices.id AND +")
      .add(kIsOpen);
  return db.scalar<int>(sql.add(")")).value_or(0);
}

std::vector<std::string> list_label_names(Connection& db) {
  return sorted_names(db, "SELECT DISTINCT name FROM device_labels");
}

std::vector<std::string> list_drivers(Connection& db) {
  return sorted_names(
      db, "SELECT DISTINCT driver FROM device_counts WHERE devices > 0 AND driver != ''");
}

}  // namespace vecbench::store
