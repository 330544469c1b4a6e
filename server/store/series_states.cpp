#include "server/store/series_states.h"

#include "schema/codec/json.h"

namespace vecbench::store {
namespace {

constexpr const char* kSelectPosition =
    "SELECT series_seq, level, typical, expected, accepted, outlier_pct, minimum";

PeerPosition read_position(const Rows& row) {
  PeerPosition p;
  row.read(0, p.series, p.level, p.typical, p.expected, p.accepted, p.open_outlier_pct, p.minimum);
  return p;
}

}  // namespace

std::optional<SeriesState> find_series_state(Connection& db, std::int64_t series) {
  Sql sql(kSelectPosition);
  sql.add(
      ", device_id, measured_at, is_health, latest, peak_share, noise, unconfirmed_change, "
      "group_seq, baseline, baseline_noise, driver, affects_health FROM series_states");
  return db.first(sql.add("WHERE series_seq = ?", series), [](const Rows& row) {
    SeriesState s{read_position(row)};
    row.read(7, s.device_id, s.measured_at, s.is_health, s.latest, s.peak_share, s.noise,
             s.unconfirmed_change, s.group, s.baseline, s.baseline_noise, s.driver,
             s.affects_health);
    return s;
  });
}

void save_series_state(Connection& db, const SeriesState& s,
                       const std::optional<SeriesState>& before) {
  // Setting an indexed column rewrites its index even if nothing changes, so those are set
  // separately.
  if (!before || before->group != s.group) {
    db.execute(
        "INSERT INTO series_states (series_seq, device_id, group_seq, measured_at, is_health, "
        "latest, level, typical) VALUES (?1, ?2, ?3, 0, 0, 0, 0, 0) "
        "ON CONFLICT DO UPDATE SET group_seq = ?3",
        s.position.series, s.device_id, s.group);
  }
  db.execute(
      "UPDATE series_states SET (measured_at, is_health, latest, peak_share, noise, "
      "unconfirmed_change, level, typical, expected, baseline, baseline_noise, driver, "
      "affects_health, minimum) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE series_seq = ?",
      s.measured_at, s.is_health, s.latest, s.peak_share, s.noise, s.unconfirmed_change,
      s.position.level, s.position.typical, s.position.expected, s.baseline, s.baseline_noise,
      s.driver, s.affects_health, s.position.minimum, s.position.series);
}

void delete_series_state(Connection& db, std::int64_t series) {
  db.execute("DELETE FROM series_states WHERE series_seq = ?", series);
}

void set_accepted(Connection& db, std::int64_t series, std::optional<double> level) {
  db.execute("UPDATE series_states SET accepted = ? WHERE series_seq = ?", level, series);
}

void set_outlier(Connection& db, std::int64_t series, std::optional<double> change_pct) {
  db.execute("UPDATE series_states SET outlier_pct = ? WHERE series_seq = ?", change_pct, series);
}

void save_former_driver(Connection& db, std::int64_t series, const std::string& driver,
                        double speed) {
  db.execute("REPLACE INTO former_drivers VALUES (?, ?, ?)", series, driver, speed);
}

FormerDrivers former_drivers(Connection& db, const DeviceIds& devices) {
  Sql sql("SELECT series_seq, driver, speed FROM former_drivers");
  if (devices)
    sql.add_list("WHERE series_seq IN (SELECT seq FROM series WHERE device_id IN", devices)
        .add(")");
  FormerDrivers found;
  for (Rows rows = db.query(sql); rows.next();)
    found.emplace(rows.integer(0), std::pair(std::string(rows.text(1)), rows.real(2)));
  return found;
}

std::int64_t peer_group_seq(Connection& db, const analysis::PeerGroup& group) {
  const std::string key = analysis::to_text(group);
  const auto seq = db.integer("SELECT seq FROM peer_groups WHERE key = ?", key);
  return seq ? *seq : db.insert(Sql("INSERT INTO peer_groups (key) VALUES (?)", key));
}

analysis::PeerGroup peer_group_at(Connection& db, std::int64_t group) {
  Rows rows = db.query("SELECT key FROM peer_groups WHERE seq = ?", group);
  rows.next();
  return analysis::peer_group_from(rows.text(0));
}

PeerSummary peer_summary_of(Connection& db, std::int64_t group) {
  Rows rows = db.query(
      "SELECT members, changes, speed, margin, spread, part FROM peer_groups WHERE seq = ?", group);
  rows.next();
  PeerSummary summary{static_cast<int>(rows.integer(0)), static_cast<int>(rows.integer(1))};
  if (!rows.is_null(2)) summary.reference = {rows.real(2), rows.real(3), rows.real(4)};
  rows.read(5, summary.part);
  return summary;
}

void save_peer_summary(Connection& db, std::int64_t group, const PeerSummary& summary) {
  const analysis::PeerReference reference = summary.reference.value_or(analysis::PeerReference());
  db.execute(
      "UPDATE peer_groups SET (members, changes, speed, margin, spread, part) = (?, ?, ?, ?, ?, ?) "
      "WHERE seq = ?",
      summary.members, summary.changes,
      summary.reference ? std::optional(reference.speed) : std::nullopt, reference.margin,
      reference.spread, summary.part, group);
}

int count_members(Connection& db, std::int64_t group) {
  return db.scalar<int>(Sql("SELECT count(*) FROM series_states WHERE group_seq = ?", group))
      .value_or(0);
}

std::vector<PeerPosition> positions_in(Connection& db, std::int64_t group, GroupPart part) {
  Sql sql(kSelectPosition);
  sql.add("FROM series_states WHERE group_seq = ?", group);
  // This is a multiplicative hash of the row id, so the index alone rules out the other members.
  if (part.count > 1)
    sql.add("AND ((series_seq & 0x7FFFFFFF) * 2654435761 & 0xFFFFFFFF) * ? >> 32 = ?", part.count,
            part.number);
  return db.all(sql, read_position);
}

std::vector<analysis::NodePeer> node_peers_in(Connection& db, std::int64_t group) {
  const Sql sql(
      "SELECT series_seq, retired_at IS NOT NULL, series_states.driver, measured_at, level, "
      "min(typical, latest, coalesce(baseline, latest)), document FROM series_states "
      "CROSS JOIN devices ON devices.id = device_id WHERE group_seq = ?",
      group);
  return db.all(sql, [](const Rows& row) {
    analysis::NodePeer peer{.device = from_json<Device>(row.text(6))};
    row.read(0, peer.series, peer.is_retired, peer.driver, peer.measured_at, peer.best,
             peer.steady);
    return peer;
  });
}

std::vector<std::int64_t> series_measured_since(Connection& db, const std::string& device_id,
                                                Timestamp since) {
  const Sql sql("SELECT series_seq FROM series_states WHERE device_id = ? AND measured_at >= ?",
                device_id, since);
  return db.all(sql, [](const Rows& row) { return row.integer(0); });
}

std::vector<std::string> devices_with_unconfirmed_changes(Connection& db,
                                                          const DeviceIds& devices) {
  Sql sql("SELECT device_id FROM series_states INDEXED BY unconfirmed_changes");
  sql.add("WHERE unconfirmed_change IS NOT NULL").add_list("AND device_id IN", devices);
  return db.all(sql, [](const Rows& row) { return std::string(row.text(0)); });
}

std::unordered_map<std::string, Timestamp> recent_measurement_times(
    Connection& db, const std::vector<std::string>& devices, Timestamp recent, Timestamp until) {
  const Sql sql(
      "SELECT value, coalesce((SELECT measured_at FROM recent_measurements WHERE device_id = value "
      "AND measured_at > ?1 AND measured_at <= ?2), (SELECT max(measured_at) FROM series_states "
      "WHERE device_id = value AND affects_health AND measured_at <= ?2)) FROM json_each(?3)",
      recent, until, to_json(devices));
  std::unordered_map<std::string, Timestamp> times;
  for (Rows rows = db.query(sql); rows.next();) {
    if (!rows.is_null(1)) times.emplace(rows.text(0), rows.time(1));
  }
  return times;
}

void LatestPoints::load(Connection& db, const DeviceIds& devices) {
  Rows rows =
      db.query(Sql("SELECT device_id, series_seq, measured_at, latest, is_health, peak_share, "
                   "unconfirmed_change, group_seq, driver, affects_health FROM series_states")
                   .add_list("WHERE device_id IN", devices));
  for (auto device = by_device_.end(); rows.next();) {
    // A device's series are mostly in consecutive rows.
    if (const std::string_view id = rows.text(0);
        device == by_device_.end() || device->first != id) {
      auto* text = static_cast<char*>(memory_.allocate(id.size(), 1));
      device = by_device_.try_emplace({text, id.copy(text, id.size())}).first;
      device->second.reserve(3);
    }
    LatestPoint& p = device->second.emplace_back();
    rows.read(1, p.series, p.measured_at, p.latest, p.is_health, p.peak_share, p.unconfirmed_change,
              p.group, p.driver, p.affects_health);
  }
}

std::span<const LatestPoint> LatestPoints::of(std::string_view device_id) const {
  const auto found = by_device_.find(device_id);
  return found == by_device_.end() ? std::span<const LatestPoint>() : found->second;
}

}  // namespace vecbench::store
