#include "server/store/host_facts.h"

namespace vecbench::store {

std::vector<std::string> gpu_models_on(Connection& db, const std::string& host) {
  // No real node has this many devices, but posted runs may all name one host.
  return db.all(Sql("SELECT model FROM (SELECT kind, model, retired_at FROM devices WHERE host = ? "
                    "LIMIT 128) WHERE kind = 'gpu' AND retired_at IS NULL",
                    host),
                [](const Rows& row) { return std::string(row.text(0)); });
}

Environment software_near(Connection& db, const std::string& host, Timestamp time,
                          Timestamp limit) {
  // After a rollback, the older version's span contains the newer one's, which therefore wins a
  // tie.
  Sql sql(
      "SELECT driver, nullif(os, '') FROM origins CROSS JOIN environments ON origin_seq = seq "
      "WHERE host = ? AND driver != '' AND",
      host);
  sql.add(time < limit ? "first_at < ?" : "last_at > ?", limit)
      .add("ORDER BY max(first_at - ?, ? - last_at, 0), first_at DESC LIMIT 1", time, time);
  Environment environment;
  if (Rows rows = db.query(sql); rows.next()) rows.read(0, environment.driver, environment.os);
  return environment;
}

}  // namespace vecbench::store
