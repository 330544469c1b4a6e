#include "server/store/deleted_rows.h"

#include <fmt/core.h>

#include <ranges>

#include "schema/codec/json.h"
#include "server/analysis/faults.h"
#include "server/store/device_cache.h"
#include "server/store/epochs.h"
#include "server/store/faults.h"
#include "server/store/finding_summaries.h"
#include "server/store/outbox.h"
#include "server/store/reading_trackers.h"
#include "server/store/retention.h"
#include "server/store/runs.h"

namespace vecbench::store {
namespace {

constexpr int kRunsThatDescribe = 20;
constexpr int kRecordsPerStep = 500;

std::vector<std::int64_t> select_integers(Connection& db, const Sql& sql) {
  return db.all(sql, [](const Rows& row) { return row.integer(0); });
}

std::vector<std::string> select_texts(Connection& db, const Sql& sql) {
  return db.all(sql, [](const Rows& row) { return std::string(row.text(0)); });
}

// A rise in ECC errors is stored with the first run that shows it. That may now be the next run.
void withdraw_ecc_counts(Connection& db, const std::string& device_id, std::int64_t run_seq,
                         const std::string& run_id, Timestamp at) {
  const Sql clear(
      "UPDATE runs SET ecc_volatile = NULL, ecc_lifetime = NULL "
      "WHERE seq = ? AND coalesce(ecc_volatile, ecc_lifetime) IS NOT NULL",
      run_seq);
  if (db.execute(clear) == 0) return;
  const auto after = neighbouring_ecc(db, device_id, at, run_id, Side::after);
  if (!after) return;
  const auto before = neighbouring_ecc(db, device_id, at, run_id, Side::before);
  const bool had_rise = delete_fault(db, run_seq, analysis::kEccCode);
  if (!delete_fault(db, after->source.run_seq.value_or(0), analysis::kEccCode) && !had_rise) return;
  const auto rise = before ? analysis::new_ecc_errors(before->counts, after->counts)
                           : analysis::ecc_errors_since_load(after->counts);
  if (rise) insert_fault(db, after->source, *rise);
}

void withdraw_reading(Connection& db, const std::string& device_id, const std::string& run_id) {
  const Sql sql("DELETE FROM readings WHERE device_id = ? AND document ->> 'run_id' = ?", device_id,
                run_id);
  if (db.execute(sql) == 0) return;
  if (std::optional<CachedDevice> cached = find_cached_device(db, device_id)) {
    cached->reading.reset();
    cache_device(db, device_id, std::move(*cached));
  }
}

// A webhook that has heard of the opening must still hear of the end, so it keeps its rows.
void withdraw_unsent(Connection& db, const char* path, const std::string& id) {
  db.execute(
      "WITH own AS MATERIALIZED (SELECT seq, target, document ->> 'event' AS event FROM outbox "
      "WHERE instr(document, ?2) AND document ->> ?1 = ?2 "
      "AND coalesce(document ->> '$.incident.id', ?2) = ?2 AND NOT EXISTS (SELECT 1 FROM "
      "webhook_subjects AS told WHERE told.target = outbox.target AND told.subject = ?2 AND "
      "was_told)) "
      "DELETE FROM outbox WHERE seq IN (SELECT seq FROM own WHERE seq >= "
      "(SELECT min(seq) FROM own AS opening WHERE event = 'opened' AND target = own.target))",
      path, id);
  db.execute("DELETE FROM postponed_notifications WHERE subject = ?", id);
  db.execute(
      "DELETE FROM webhook_subjects WHERE target IN webhooks AND subject = ?1 AND NOT EXISTS "
      "(SELECT 1 FROM outbox WHERE target = webhook_subjects.target AND instr(document, ?1))",
      id);
}

// Takes a deleted finding out of the queued notifications of its incident.
void describe_queued_incident(Connection& db, const std::string& id,
                              const std::string& finding_id) {
  refresh_summaries(db);
  const Sql sql(
      "SELECT seq, document FROM outbox WHERE instr(document, ?) AND "
      "document ->> '$.incident.id' = ?",
      finding_id, id);
  const auto read = [](const Rows& row) {
    return std::pair(row.integer(0), from_json<Notification>(row.text(1)));
  };
  for (auto& [seq, notification] : db.all(sql, read)) {
    if (describe_incident(db, id, notification))
      db.execute("UPDATE outbox SET document = ? WHERE seq = ?", to_json(notification), seq);
  }
}

void delete_incident(Connection& db, const std::string& id) {
  withdraw_unsent(db, "$.incident.id", id);
  db.execute("DELETE FROM pending_devices WHERE incident_id = ?", id);
  db.execute("DELETE FROM incident_changes WHERE incident_id = ?", id);
  db.execute("DELETE FROM incident_actions WHERE incident_id = ?", id);
  db.execute("DELETE FROM incidents WHERE id = ?", id);
}

// Adds the runs of the row of `environments` that the statement is about.
Sql& add_runs_in_environment(Sql& sql) {
  return sql.add(
      "FROM runs WHERE runs.epoch IN (SELECT epoch FROM epochs WHERE epoch BETWEEN first_at >> 36 "
      "AND last_at >> 36) AND runs.device_seq = environments.device_seq AND "
      "+runs.origin_seq = environments.origin_seq AND started_at BETWEEN first_at AND last_at");
}

// Deletes from every table that has this column, so that no table can be forgotten.
void delete_rows_with(Connection& db, const char* column, const auto& value) {
  // The column has no index in `runs` and `device_labels`, which hold nothing of the device by now.
  const Sql tables(
      "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = "
      "'table' "
      "AND c.name = ? AND t.name NOT IN ('runs', 'device_labels')",
      column);
  for (const std::string& table : select_texts(db, tables))
    db.execute(fmt::format("DELETE FROM {} WHERE {} = ?", table, column).c_str(), value);
}

}  // namespace

std::optional<Timestamp> withdraw_run(Connection& db, const std::string& device_id,
                                      std::int64_t run_seq) {
  const auto run =
      db.first(Sql("SELECT id, started_at FROM runs WHERE seq = ?", run_seq),
               [](const Rows& row) { return std::pair(std::string(row.text(0)), row.time(1)); });
  if (!run) return std::nullopt;
  const auto& [id, at] = *run;
  db.execute("UPDATE runs SET excluded = 1 WHERE seq = ?", run_seq);
  const Timestamp day = std::chrono::floor<std::chrono::days>(at);
  for (const std::int64_t series : series_of_run(db, run_seq)) {
    db.execute("DELETE FROM retention_checkpoints WHERE series_seq = ? AND until >= ?", series, at);
    db.execute("DELETE FROM days WHERE series_seq = ? AND date = ?", series, day);
  }
  db.execute("DELETE FROM counters WHERE device_id = ? AND day = ? AND at = ?", device_id, day, at);
  withdraw_ecc_counts(db, device_id, run_seq, id, at);
  withdraw_reading(db, device_id, id);
  return at;
}

std::vector<std::int64_t> newest_remaining_runs(Connection& db, const std::string& device_id,
                                                int most) {
  Sql sql("SELECT seq FROM runs WHERE device_seq = (SELECT seq FROM devices WHERE id = ?)",
          device_id);
  add_epochs(sql, "runs")
      .add("AND NOT EXISTS (SELECT 1 FROM runs_to_delete AS queued")
      .add("WHERE queued.device_seq = runs.device_seq AND run_seq = runs.seq)")
      .add("ORDER BY epoch DESC, started_at DESC, seq DESC LIMIT ?", most);
  return select_integers(db, sql);
}

void describe_by_remaining_runs(Connection& db, const std::string& device_id) {
  const std::vector<std::int64_t> remaining =
      newest_remaining_runs(db, device_id, kRunsThatDescribe);
  const std::int64_t newest = remaining.empty() ? 0 : remaining.front();
  db.execute(
      "UPDATE devices SET last_run_at = (SELECT started_at FROM runs WHERE seq = ?) "
      "WHERE id = ?",
      newest, device_id);
  // A node's heartbeats set the labels, so only a device without any loses them.
  const Sql forget(
      "UPDATE devices SET described_at = 0, described_by = '', driver = NULL, labelled_at = 0, "
      "labels = iif(id IN (SELECT device_id FROM heartbeats), labels, '{}') WHERE id = ? AND "
      "(described_by = ? OR EXISTS (SELECT 1 FROM runs CROSS JOIN runs_to_delete "
      "USING (device_seq) WHERE runs.id = described_by AND run_seq = runs.seq))",
      device_id, kDescribedByImports);
  if (db.execute(forget) == 0 || remaining.empty()) return;
  // The first of the device's own runs takes over from any imported ones, as it did on arrival.
  db.execute(
      "UPDATE devices SET document = ?, platform = NULL, older_fields = NULL, described_by = ? "
      "WHERE id = ?",
      to_json(Device{.id = device_id, .host = kUnknownName}), kDescribedByImports, device_id);
  for (const std::int64_t seq : std::views::reverse(remaining)) {
    const Run run = run_at(db, seq);
    const analysis::Description described = analysis::description_in(run);
    update_device(db, {.device = described.device,
                       .labels = run.labels,
                       .driver = run.environment.driver,
                       .at = run.started_at,
                       .run_id = run.id,
                       .platform = described.platform});
  }
}

void delete_finding(Connection& db, std::int64_t seq) {
  const auto finding = db.first(Sql("SELECT document FROM findings WHERE seq = ?", seq),
                                [](const Rows& row) { return from_json<Finding>(row.text(0)); });
  if (!finding) return;
  db.execute("DELETE FROM findings WHERE seq = ?", seq);
  mark_summaries_stale(db, finding->device_id);
  withdraw_unsent(db, "$.finding.id", finding->id);
  if (finding->state == FindingState::accepted) {
    db.execute(
        "UPDATE series_states SET accepted = NULL WHERE series_seq = ?1 AND NOT EXISTS "
        "(SELECT 1 FROM findings WHERE series_seq = ?1 AND +state = 'accepted')",
        finding->series_id);
  }
  if (const auto& incident = finding->incident_id) {
    db.integer("SELECT 1 FROM findings WHERE incident_id = ?", *incident)
        ? describe_queued_incident(db, *incident, finding->id)
        : delete_incident(db, *incident);
  }
}

void delete_withdrawn_run(Connection& db, std::int64_t device_seq, std::int64_t run_seq) {
  db.execute("INSERT OR IGNORE INTO deleted_runs (id) SELECT id FROM runs WHERE seq = ?", run_seq);
  db.execute("UPDATE last_deleted_run SET seq = max(seq, ?)", run_seq);
  db.execute("DELETE FROM faults WHERE run_seq = ?", run_seq);
  db.execute("DELETE FROM refusals WHERE run_seq = ?", run_seq);
  db.execute("DELETE FROM missing_runs WHERE run_seq = ?", run_seq);
  db.execute("DELETE FROM retest_passes WHERE run_id = (SELECT id FROM runs WHERE seq = ?)",
             run_seq);
  db.execute(
      "DELETE FROM retests WHERE device_id = (SELECT id FROM devices WHERE seq = ?) AND "
      "failed_run_id = (SELECT id FROM runs WHERE seq = ?)",
      device_seq, run_seq);
  delete_run(db, run_seq);
  db.execute("DELETE FROM runs_to_delete WHERE device_seq = ? AND run_seq = ?", device_seq,
             run_seq);
}

void clean_series(Connection& db, std::int64_t series) {
  Sql drivers("DELETE FROM former_drivers WHERE series_seq = ?1 AND NOT EXISTS (", series);
  drivers.add("SELECT 1 FROM points WHERE series_seq = ?1 AND driver = former_drivers.driver");
  db.execute(add_epochs(drivers, "points").add(")"));
  db.execute(
      "DELETE FROM former_drivers WHERE series_seq = ?1 AND driver = "
      "(SELECT driver FROM series_states WHERE series_seq = ?1)",
      series);
  Sql any("SELECT 1 FROM points WHERE series_seq = ?", series);
  if (db.integer(add_epochs(any, "points"))) return;
  for (const std::int64_t finding :
       select_integers(db, Sql("SELECT seq FROM findings WHERE series_seq = ?", series)))
    delete_finding(db, finding);
  for (const char* table : {"days", "detectors", "detector_checkpoints", "retention_checkpoints",
                            "series_states", "slow_streaks", "deferred_replays"})
    db.execute(fmt::format("DELETE FROM {} WHERE series_seq = ?", table).c_str(), series);
  db.execute("DELETE FROM series WHERE seq = ?", series);
}

void clean_run_summaries(Connection& db, std::int64_t device_seq) {
  const auto origins = select_integers(
      db, Sql("SELECT DISTINCT origin_seq FROM environments WHERE device_seq = ?", device_seq));
  Sql empty("DELETE FROM environments WHERE device_seq = ? AND NOT EXISTS (SELECT 1", device_seq);
  db.execute(add_runs_in_environment(empty).add(")"));
  Sql spans(
      "UPDATE environments SET (first_at, last_at) = (SELECT min(started_at), max(started_at)");
  db.execute(add_runs_in_environment(spans).add(") WHERE device_seq = ?", device_seq));
  for (const std::int64_t origin : origins) {
    db.execute(
        "DELETE FROM origins WHERE seq = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE origin_seq = "
        "?1) AND NOT EXISTS (SELECT 1 FROM environments WHERE origin_seq = ?1)",
        origin);
  }
  db.execute("DELETE FROM device_contents WHERE device_seq = ?", device_seq);
  Sql contents("INSERT INTO device_contents SELECT DISTINCT device_seq, content_seq FROM runs");
  contents.add("CROSS JOIN run_contents ON run_seq = seq WHERE device_seq = ?", device_seq);
  db.execute(add_epochs(contents, "runs"));
}

bool delete_some_records(Connection& db, const std::string& device_id) {
  if (const auto finding = db.integer("SELECT seq FROM findings WHERE device_id = ?", device_id)) {
    delete_finding(db, *finding);
    return true;
  }
  const auto delete_some = [&](const char* table) {
    const std::string text = fmt::format(
        "DELETE FROM {0} WHERE seq IN (SELECT seq FROM {0} WHERE device_id = ? LIMIT ?)", table);
    return db.execute(text.c_str(), device_id, kRecordsPerStep) > 0;
  };
  return delete_some("faults") || delete_some("jobs");
}

void delete_device(Connection& db, std::int64_t device_seq, const std::string& device_id) {
  // This takes the device out of the counts of shared slowdowns.
  refresh_summaries(db);
  for (const std::string& rule :
       select_texts(db, Sql("SELECT rule FROM reading_trackers WHERE device_id = ?", device_id)))
    delete_reading_tracker(db, device_id, rule);
  db.memory().erase(device_id);
  // A trigger then empties its part of `device_labels`.
  db.execute("UPDATE devices SET labels = '{}' WHERE seq = ?", device_seq);
  delete_rows_with(db, "device_id", device_id);
  delete_rows_with(db, "device_seq", device_seq);
  db.execute("DELETE FROM unchecked_devices WHERE id = ?", device_id);
  db.execute("DELETE FROM devices WHERE seq = ?", device_seq);
}

}  // namespace vecbench::store
