#include "server/store/runs.h"

#include <mutex>

#include "schema/codec/json.h"
#include "schema/model/imported_run.h"
#include "schema/util/host_spelling.h"
#include "server/analysis/host_names.h"
#include "server/store/deletion_progress.h"
#include "server/store/environments.h"
#include "server/store/epochs.h"
#include "server/store/implausible_figures.h"
#include "server/store/retention.h"

namespace vecbench::store {
namespace {

constexpr std::size_t kRunsWorthOwnCompressor = 16;
constexpr const char* kOfDevice = "AND device_seq = (SELECT seq FROM devices WHERE id = ?)";

std::int64_t origin_seq(Connection& db, const Run& run) {
  const std::string labels = to_json(run.labels);
  const auto seq =
      db.integer("SELECT seq FROM origins WHERE host = ? AND labels = ?", run.device.host, labels);
  return seq ? *seq
             : db.insert(Sql("INSERT INTO origins (host, labels) VALUES (?, ?)", run.device.host,
                             labels));
}

Sql& add_filter(Sql& sql, const RunFilter& filter) {
  if (filter.device_id) add_epochs(sql, "runs", filter.since, filter.until);
  sql.add_if(kOfDevice, filter.device_id)
      .add_if("AND started_at >= ?", filter.since)
      .add_if("AND started_at < ?", filter.until);
  if (filter.selection.is_all()) return sql;
  // A unary + makes SQLite use the device's index, which matches fewer runs.
  sql.add(filter.device_id ? "AND +" : "AND").add("origin_seq IN (SELECT seq FROM origins WHERE 1");
  add_conditions(sql, filter.selection);
  return sql.add(")");
}

// Whether the runs are found through the index of each device's runs.
bool is_by_device(const RunFilter& filter) {
  constexpr std::size_t kFewDevicesToSeek = 5000;
  return filter.device_id || (filter.devices && filter.devices->size() <= kFewDevicesToSeek &&
                              filter.selection.is_all());
}

// Adds `FROM runs` and every condition of the filter.
Sql& add_matching_runs(Connection& db, Sql& sql, const RunFilter& filter) {
  const bool is_by_content = !filter.content.is_all() && !is_by_device(filter) &&
                             filter.selection.is_all() && matches_few_runs(db, filter.content);
  add_filter(sql.add(is_by_content ? "FROM runs NOT INDEXED WHERE 1" : "FROM runs WHERE 1"),
             filter);
  const bool seeks_devices = is_by_device(filter) && !filter.device_id;
  if (seeks_devices) add_epochs(sql, "runs", filter.since, filter.until);
  add_seqs(sql, seeks_devices ? "AND device_seq IN" : "AND +device_seq IN", filter.devices);
  is_by_content ? add_runs_with_content(sql, filter.content)
                : add_run_has_content(sql, filter.content);
  return sql;
}

Rows query_page_of_runs(Connection& db, const RunFilter& filter, const PageRequest& page) {
  Sql sql("SELECT started_at, seq");
  add_matching_runs(db, sql, filter)
      .add("AND (started_at, seq) < (?, ?)", page.after.time, page.after.seq)
      .add(is_by_device(filter) ? "ORDER BY epoch DESC," : "ORDER BY")
      .add("started_at DESC, seq DESC LIMIT ?", page.limit + 1);
  return db.query(sql);
}

}  // namespace

std::vector<std::string> compress_runs(const std::vector<Run>& runs) {
  std::vector<std::string> compressed(runs.size());
  // A compressor is costly to set up, so small batches take turns with one.
  static std::mutex shared_mutex;
  static RunCompressor shared;
  RunCompressor own;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::string json = to_json(runs[i]);
    if (runs.size() < kRunsWorthOwnCompressor) {
      const std::scoped_lock lock(shared_mutex);
      compressed[i] = shared.compress(json);
    } else {
      compressed[i] = own.compress(json);
    }
    compressed[i].shrink_to_fit();
  }
  return compressed;
}

InsertedRun insert_run(Connection& db, const Run& run, std::string_view compressed) {
  const std::string document =
      compressed.empty() ? db.compressor().compress(to_json(run)) : std::string(compressed);
  const analysis::Description described = analysis::description_in(run);
  InsertedRun stored{.device = update_device(db, {.device = described.device,
                                                  .labels = run.labels,
                                                  .driver = run.environment.driver,
                                                  .at = run.started_at,
                                                  .run_id = run.id,
                                                  .platform = described.platform})};
  const std::int64_t origin = origin_seq(db, run);
  record_environment(db, run, stored.device.seq, origin);
  stored.seq = db.insert(
      Sql("INSERT INTO runs (seq, id, device_seq, origin_seq, started_at, excluded, comment, "
          "document) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
          next_run_seq(db), run.id, stored.device.seq, origin, run.started_at, run.excluded,
          run.exclusion_comment, Blob{document}));
  insert_epoch(db, run.started_at);
  record_content(db, run, stored.seq, stored.device.seq);
  db.execute("DELETE FROM deleted_runs WHERE id = ?", run.id);
  mark_for_retention(db, stored.seq);
  stored.points = insert_points(db, run, stored.seq);
  return stored;
}

void exclude_run(Connection& db, const std::string& id, const RunPatch& patch) {
  if (is_being_deleted(db, id))
    throw Problem(ProblemKind::conflict, "The run " + id + " is being deleted.", "id");
  db.execute(
      "UPDATE runs SET excluded = ?, comment = ?, exclusion_changed_by = ?, "
      "exclusion_changed_at = ? WHERE id = ?",
      patch.excluded, patch.comment, patch.by, now(), id);
  if (!patch.excluded) mark_for_retention(db, run_seq(db, id));
}

bool is_excluded(Connection& db, const std::string& id) {
  return db.integer("SELECT excluded FROM runs WHERE id = ?", id) == 1;
}

std::optional<Run> find_run(Connection& db, const std::string& id) {
  const std::int64_t seq = run_seq(db, id);
  return seq != 0 ? std::optional(run_at(db, seq)) : std::nullopt;
}

std::optional<StoredRun> run_as_stored(Connection& db, const std::string& id) {
  Rows rows = db.query("SELECT document, thinned FROM runs WHERE id = ?", id);
  if (!rows.next()) return std::nullopt;
  return StoredRun{db.compressor().decompress(rows.blob(0)), rows.integer(1) != 0};
}

std::int64_t run_seq(Connection& db, const std::string& id) {
  return db.integer("SELECT seq FROM runs WHERE id = ?", id).value_or(0);
}

Run run_at(Connection& db, std::int64_t seq, std::size_t* add_bytes_to) {
  Rows rows = db.query(
      "SELECT document, excluded, comment, exclusion_changed_by FROM runs WHERE seq = ?", seq);
  rows.next();
  const std::string json = db.compressor().decompress(rows.blob(0));
  if (add_bytes_to != nullptr) *add_bytes_to += json.size();
  auto run = from_json<Run>(json);
  rows.read(1, run.excluded, run.exclusion_comment, run.excluded_by);
  add_implausible_notes(db, seq, run);
  return run;
}

std::optional<std::string> id_of_run_before(Connection& db, const std::string& device_id,
                                            Timestamp time) {
  Sql sql("SELECT id FROM runs WHERE 1");
  add_filter(sql, {.device_id = device_id, .until = time})
      .add("ORDER BY epoch DESC, started_at DESC, seq DESC LIMIT 1");
  return db.first(sql, [](const Rows& row) { return std::string(row.text(0)); });
}

Page<Run> list_runs(Connection& db, const RunFilter& filter, const PageRequest& page) {
  return read_page<Run>(
      query_page_of_runs(db, filter, page), page.limit,
      [&](const Rows& row, std::size_t& bytes) { return run_at(db, row.integer(1), &bytes); });
}

Page<std::int64_t> list_run_seqs(Connection& db, const RunFilter& filter, const PageRequest& page) {
  return read_page<std::int64_t>(query_page_of_runs(db, filter, page), page.limit,
                                 [](const Rows& row) { return row.integer(1); });
}

bool has_run(Connection& db, std::int64_t seq) {
  return db.integer("SELECT 1 FROM runs WHERE seq = ?", seq).has_value();
}

std::vector<std::int64_t> devices_with_runs(Connection& db, const RunFilter& filter) {
  Sql sql("SELECT DISTINCT device_seq FROM environments WHERE 1");
  sql.add_if(kOfDevice, filter.device_id);
  if (!filter.selection.is_all()) {
    add_conditions(sql.add("AND origin_seq IN (SELECT seq FROM origins WHERE 1"), filter.selection);
    sql.add(")");
  }
  return db.all(sql, [](const Rows& row) { return row.integer(0); });
}

std::vector<GroupCount> count_runs(Connection& db, const RunFilter& filter, const GroupBy& by) {
  Sql sql("SELECT");
  add_value_of(sql, by);
  sql.add(", sum(number) FROM (SELECT origin_seq, count(*) AS number");
  add_matching_runs(db, sql, filter).add("GROUP BY 1) JOIN origins ON seq = origin_seq GROUP BY 1");
  return read_groups(db.query(sql));
}

std::vector<HostPeriod> host_periods_of(Connection& db, const std::string& device_id) {
  Sql sql("SELECT host, started_at, labels ->> ? IS ?", kTriggerLabel, kImportTrigger);
  sql.add("FROM runs CROSS JOIN origins ON origins.seq = origin_seq");
  Rows rows = db.query(add_filter(sql, {.device_id = device_id}).add("ORDER BY epoch, started_at"));
  std::vector<HostPeriod> periods;
  bool has_own_run = false;
  while (rows.next()) {
    const Timestamp time = rows.time(1);
    const std::string host(rows.text(0));
    const bool is_own = rows.integer(2) == 0;
    if (periods.empty()) periods.push_back({host, time});
    // Only the device's own runs can show a move, and their spelling of the host is the right one.
    const std::string last = periods.back().host;
    const bool may_be_same =
        last == kUnknownName || host == kUnknownName || may_be_same_host(last, host);
    if (!is_own && !may_be_same) continue;
    if (!has_own_run && may_be_same && (is_own || last == kUnknownName)) periods.back().host = host;
    if (is_own && !analysis::is_same_host(periods.back().host, host))
      periods.push_back({host, time});
    has_own_run = has_own_run || is_own;
    periods.back().last_run_at = time;
    ++periods.back().runs;
  }
  return periods;
}

}  // namespace vecbench::store
