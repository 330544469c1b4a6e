#include "server/store/command_passes.h"

#include "schema/model/command_series.h"

namespace vecbench::store {

std::map<std::string, Timestamp> last_command_passes(Connection& db, const DeviceIds& devices) {
  const std::string prefix = node_device("").id;
  Sql sql(
      "SELECT states.device_id, max(measured_at) FROM series_states AS states "
      "CROSS JOIN series ON series.seq = series_seq "
      "WHERE measured_at <= ? AND instr(key ->> 'method_revision', ?) = 1",
      latest_plausible_time(), std::string(kCommandRevisionPrefix));
  if (DeviceIds nodes = devices) {
    std::erase_if(*nodes, [&](const std::string& id) { return !id.starts_with(prefix); });
    if (nodes->empty()) return {};
    sql.add_list("AND states.device_id IN", nodes);
  } else {
    // A tilde comes after every character of an id.
    sql.add("AND states.device_id BETWEEN ? AND ?", prefix, prefix + "~");
  }
  std::map<std::string, Timestamp> times;
  for (Rows rows = db.query(sql.add("GROUP BY 1")); rows.next();)
    times.emplace(rows.text(0), rows.time(1));
  return times;
}

}  // namespace vecbench::store
