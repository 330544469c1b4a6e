#include "server/store/slow_links.h"

#include "server/store/findings.h"

namespace vecbench::store {

std::set<std::string> devices_with_changed_slow_links(Connection& db) {
  Sql sql("SELECT DISTINCT series.device_id FROM stale_summaries");
  sql.add("CROSS JOIN findings ON findings.device_id = stale_summaries.device_id")
      .add("CROSS JOIN series ON series.seq = series_seq")
      .add("WHERE series.key ->> 'variant' GLOB '*_peer*' AND +")
      .add(kIsOpen);
  const auto ids = db.all(sql, [](const Rows& row) { return std::string(row.text(0)); });
  return {ids.begin(), ids.end()};
}

void clear_unconfirmed_change(Connection& db, std::int64_t series) {
  db.execute("UPDATE series_states SET unconfirmed_change = NULL WHERE series_seq = ?", series);
}

}  // namespace vecbench::store
