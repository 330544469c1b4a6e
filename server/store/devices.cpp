#include "server/store/devices.h"

#include <algorithm>

#include "schema/codec/json.h"
#include "schema/model/imported_run.h"
#include "schema/util/host_spelling.h"
#include "schema/util/short_ids.h"
#include "server/analysis/host_names.h"
#include "server/analysis/plausibility.h"
#include "server/store/readings.h"

namespace vecbench::store {
namespace {

constexpr const char* kSelectDevices =
    "SELECT 0, seq, document, labels, last_run_at, driver, retired_at, comment, in_service_until, "
    "retirement_changed_by FROM devices";

DeviceRecord read_device(Connection& db, const Rows& row) {
  DeviceRecord record{.device = from_json<Device>(row.text(2)),
                      .labels = from_json<Labels>(row.text(3)),
                      .retired = !row.is_null(6)};
  row.read(4, record.last_run_at, record.driver, record.retired_at, record.retirement_comment);
  if (record.retired) row.read(9, record.retired_by);
  add_heartbeat_and_reading(db, record);
  record.still_in_service = !row.is_null(8) && row.time(8) > now();
  return record;
}

Sql& add_labelled_devices(Sql& sql, const Selection& selection, const std::string& name) {
  return sql.add("SELECT device_seq FROM device_labels WHERE name = ?", name)
      .add_list("AND value IN", selection.labels.at(name));
}

// Returns the name of the selection's label that the fewest devices match. The counts are cut off,
// so that a rack within a cluster does not cost what the cluster holds.
std::string narrowest_label(Connection& db, const Selection& selection) {
  if (selection.labels.size() == 1) return selection.labels.begin()->first;
  for (std::int64_t most = 64;; most *= 8) {
    for (const auto& [name, texts] : selection.labels) {
      Sql sql("SELECT count(*) FROM (");
      add_labelled_devices(sql, selection, name).add("LIMIT ?)", most);
      if (db.scalar<std::int64_t>(sql).value_or(0) < most) return name;
    }
  }
}

Sql& add_filter(Connection& db, Sql& sql, const DeviceFilter& filter) {
  const Selection& selection = filter.selection;
  add_conditions(sql.add("WHERE 1"), selection);
  if (!selection.hosts && !selection.labels.empty())
    add_labelled_devices(sql.add("AND seq IN ("), selection, narrowest_label(db, selection))
        .add(")");
  add_device_has_content(add_seqs(sql, "AND seq IN", filter.seqs), filter.content);
  return sql.add_if("AND (retired_at IS NOT NULL) = ?", filter.retired)
      .add_if("AND driver = ?", filter.driver);
}

struct DeviceRow {
  DeviceUpdate update;
  std::string host;
  std::string document;
  std::pair<Timestamp, std::string> described;
  Timestamp labelled_at;
  std::string labels;
  std::optional<std::string> platform;
  std::optional<std::string> older_fields;

  [[nodiscard]] bool is_only_imported() const { return described.second == kDescribedByImports; }

  [[nodiscard]] analysis::Description description() const {
    return {from_json<Device>(document), platform, described.first,
            analysis::field_times_from(older_fields)};
  }
};

std::optional<DeviceRow> find_known(Connection& db, const std::string& id) {
  Rows rows = db.query(
      "SELECT seq, retired_at, host, document, described_at, described_by, "
      "labelled_at, labels, platform, older_fields FROM devices WHERE id = ?",
      id);
  if (!rows.next()) return std::nullopt;
  DeviceRow known;
  rows.read(0, known.update.seq, known.update.retired_at, known.host, known.document,
            known.described.first, known.described.second, known.labelled_at, known.labels,
            known.platform, known.older_fields);
  return known;
}

// Saves the merger of the stored description and the report's. Notes in `known` what changed.
void save_description(Connection& db, DeviceRow& known, const DeviceReport& report,
                      bool is_newest) {
  // Nearly every report repeats what is stored.
  if (to_json(report.device) == known.document && !known.older_fields &&
      (report.platform == known.platform || !report.run_id))
    return;
  const analysis::Description stored = known.description();
  const analysis::Description reported{report.device, report.platform,
                                       is_newest || report.run_id ? report.at : Timestamp()};
  const analysis::Description merged =
      is_newest ? analysis::merge(reported, stored) : analysis::merge(stored, reported);
  const Device& device = merged.device;
  const std::string document = to_json(device);
  if (document != known.document) {
    db.execute("UPDATE devices SET kind = ?, model = ?, host = ?, document = ? WHERE seq = ?",
               name_of(device.kind), device.model, device.host, document, known.update.seq);
  }
  const std::optional<std::string> older_fields = analysis::to_text(merged.older_fields);
  if (merged.platform != known.platform || older_fields != known.older_fields) {
    db.execute("UPDATE devices SET platform = ?, older_fields = ? WHERE seq = ?", merged.platform,
               older_fields, known.update.seq);
  }
  known.update.is_better_known = analysis::has_more_hardware(merged, stored);
  known.update.has_other_peak = analysis::has_other_peak(stored.device, device);
}

// A new name is left out if there is no room for it, so that a device never loses a label to a run.
Labels merge_labels(Labels labels, const Labels& added) {
  for (const auto& [name, value] : added) {
    if (labels.size() < kMaxLabels || labels.contains(name)) labels[name] = value;
  }
  return labels;
}

// Another tool may spell the host in its own way, or not know it.
bool is_other_host(const DeviceRow& known, const std::string& host) {
  if (!known.is_only_imported()) return !analysis::is_same_host(host, known.host);
  return known.host != kUnknownName && !may_be_same_host(host, known.host);
}

void update_last_run(Connection& db, std::int64_t seq, Timestamp at) {
  db.execute(
      "UPDATE devices SET last_run_at = iif(?1 <= ?2 AND last_run_at > ?2, ?1, "
      "coalesce(max(last_run_at, ?1), ?1)) WHERE seq = ?3",
      at, latest_plausible_time(), seq);
}

// Another tool's run describes a device only until the device has reported itself. After that, it
// can only supply a model or host that is still unknown.
DeviceUpdate update_by_import(Connection& db, DeviceRow known, const DeviceReport& report) {
  const auto stored = from_json<Device>(known.document);
  Device device = known.is_only_imported() ? report.device : stored;
  if (device.model == kUnknownName) device.model = report.device.model;
  device.host = stored.host == kUnknownName ? report.device.host : stored.host;
  if (to_json(device) != to_json(stored)) {
    const Timestamp at = known.described.first;
    save_description(db, known, {device, {}, {}, at, report.run_id, false, known.platform}, true);
  }
  if (known.is_only_imported() && report.driver) {
    db.execute(
        "UPDATE devices SET driver = ? WHERE seq = ? AND (driver IS NULL OR last_run_at <= ?)",
        report.driver, known.update.seq, report.at);
  }
  update_last_run(db, known.update.seq, report.at);
  return known.update;
}

}  // namespace

void insert_new_device(Connection& db, const Device& device) {
  db.execute(
      "INSERT INTO devices (id, kind, model, host, document) VALUES (?, ?, ?, ?, ?) "
      "ON CONFLICT DO NOTHING",
      device.id, name_of(device.kind), device.model, device.host, to_json(device));
}

analysis::Description description_of(Connection& db, const std::string& id) {
  const std::optional<DeviceRow> known = find_known(db, id);
  return known ? known->description() : analysis::Description();
}

DeviceUpdate update_device(Connection& db, const DeviceReport& report) {
  const Device& device = report.device;
  std::optional<DeviceRow> found = find_known(db, device.id);
  const bool is_import = report.run_id && is_imported(report.labels);
  if (!found) {
    insert_new_device(db, device);
    if (is_import) {
      db.execute("UPDATE devices SET described_by = ? WHERE id = ?", kDescribedByImports,
                 device.id);
    }
    found = find_known(db, device.id);
  }
  DeviceRow known = std::move(found).value_or(DeviceRow());
  if (is_import) return update_by_import(db, std::move(known), report);

  // A future-dated report gives way to any report with a plausible date.
  const Timestamp limit = latest_plausible_time();
  const bool is_plausible = report.at <= limit;
  if (is_plausible && known.described.first > limit) known.described = {};
  if (is_plausible && known.labelled_at > limit) known.labelled_at = {};

  const std::pair described(report.at, report.run_id.value_or(""));
  const bool is_newest = described >= known.described;
  known.update.has_moved = is_newest && is_other_host(known, device.host);
  const bool replaces =
      is_newest && (report.run_id || known.update.has_moved || known.is_only_imported());
  save_description(db, known, report, replaces);
  if (replaces) known.described = described;

  Labels labels = report.labels;
  labels.erase(kTriggerLabel);
  if (report.run_id) labels.erase(kToolVersionLabel);
  // A card that has moved must not stay in its old rack.
  const bool relabels =
      report.at >= std::max(known.labelled_at, labels_repeated_at(db, device.id)) &&
      (!labels.empty() || known.update.has_moved);
  if (relabels && !report.has_all_labels && !known.update.has_moved &&
      to_json(labels) != known.labels) {
    labels = merge_labels(from_json<Labels>(known.labels), labels);
  }
  // The row stays as it is for a heartbeat that only repeats the labels, so no page is written.
  const bool repeats_labels =
      relabels && !report.run_id && is_plausible && to_json(labels) == known.labels;
  if (repeats_labels) set_labels_repeated_at(db, device.id, report.at);
  db.execute(
      "UPDATE devices SET described_at = ?1, described_by = ?2, driver = coalesce(?3, driver, ?9), "
      "labels = coalesce(?4, labels), labelled_at = ?5, "
      "last_run_at = iif(?6 <= ?8 AND last_run_at > ?8, ?6, coalesce(max(last_run_at, ?6), "
      "last_run_at, ?6)) WHERE seq = ?7",
      known.described.first, known.described.second, is_newest ? report.driver : std::nullopt,
      relabels ? std::optional(to_json(labels)) : std::nullopt,
      relabels && !repeats_labels ? report.at : known.labelled_at,
      report.run_id ? std::optional(report.at) : std::nullopt, known.update.seq, limit,
      report.driver);
  return known.update;
}

void set_retired_at(Connection& db, const std::string& id, std::optional<Timestamp> at,
                    const std::optional<std::string>& comment) {
  db.execute(
      "UPDATE devices SET retired_at = ?, comment = ?, retirement_changed_at = ?, "
      "retirement_changed_by = NULL WHERE id = ?",
      at, comment, now(), id);
  if (!at) set_in_service_until(db, id, std::nullopt);
}

void set_in_service_until(Connection& db, const std::string& id, std::optional<Timestamp> until) {
  db.execute("UPDATE devices SET in_service_until = ? WHERE id = ?", until, id);
}

int count_retired_in_service(Connection& db, const Selection& selection) {
  Sql sql("SELECT count(*) FROM devices WHERE in_service_until > ?", now());
  add_conditions(sql, selection);
  return db.scalar<int>(sql).value_or(0);
}

bool is_retired(Connection& db, const std::string& id) {
  return db.integer("SELECT retired_at FROM devices WHERE id = ?", id).has_value();
}

std::optional<DeviceRecord> find_device(Connection& db, const std::string& id) {
  return db.first(Sql(kSelectDevices).add("WHERE id = ?", id),
                  [&](const Rows& row) { return read_device(db, row); });
}

std::vector<DeviceRecord> devices_watched_on(Connection& db, const std::string& host) {
  Sql sql(kSelectDevices);
  sql.add(
      "WHERE host = ? AND (id IN (SELECT device_id FROM heartbeats) OR "
      "EXISTS (SELECT 1 FROM jobs WHERE device_id = devices.id))",
      host);
  return db.all(sql, [&](const Rows& row) { return read_device(db, row); });
}

int count_devices(Connection& db, const DeviceFilter& filter) {
  Sql sql("SELECT count(*) FROM devices");
  return db.scalar<int>(add_filter(db, sql, filter)).value_or(0);
}

std::vector<GroupCount> count_devices(Connection& db, const DeviceFilter& filter,
                                      const GroupBy& by) {
  Sql sql("SELECT");
  add_value_of(sql, by);
  return read_groups(
      db.query(add_filter(db, sql.add(", count(*) FROM devices"), filter).add("GROUP BY 1")));
}

Page<DeviceRecord> list_devices(Connection& db, const DeviceFilter& filter,
                                const PageRequest& page) {
  Sql sql(kSelectDevices);
  add_filter(db, sql, filter).add("AND seq < ? ORDER BY seq DESC", page.after.seq);
  return read_page<DeviceRecord>(db.query(sql), page.limit,
                                 [&](const Rows& row) { return read_device(db, row); });
}

std::vector<std::string> devices_with_short_id(Connection& db, const std::string& name) {
  std::vector<std::string> ids;
  for (const std::string& prefix : short_id_prefixes(name)) {
    // No character of an id sorts after a tilde.
    Rows rows =
        db.query("SELECT id FROM devices WHERE id >= ? AND id < ? AND length(id) = ? LIMIT 11",
                 prefix, prefix + "~", kUuidIdLength);
    while (rows.next()) ids.emplace_back(rows.text(0));
  }
  return ids;
}

std::vector<std::int64_t> device_seqs(Connection& db, const DeviceFilter& filter) {
  Sql sql("SELECT seq FROM devices");
  auto seqs = db.all(add_filter(db, sql, filter), [](const Rows& row) { return row.integer(0); });
  // Without an ORDER BY, SQLite can read an index instead of the far larger table.
  std::ranges::sort(seqs, std::greater());
  return seqs;
}

std::vector<std::int64_t> seqs_of_devices(Connection& db, const std::vector<std::string>& ids) {
  return db.all(Sql("SELECT seq FROM devices").add_list("WHERE id IN", ids),
                [](const Rows& row) { return row.integer(0); });
}

std::vector<DeviceListing> list_roster(Connection& db, std::span<const std::int64_t> seqs,
                                       WithLabels with_labels) {
  const Sql sql(
      "SELECT d.id, kind, model, host, last_run_at, driver, labels, node_version, "
      "(SELECT max(ends_at) FROM maintenance_devices CROSS JOIN maintenance_windows AS w "
      "ON w.seq = window_seq WHERE device_seq = d.seq AND NOT is_ended AND ends_at > ?) "
      "FROM json_each(?) CROSS JOIN devices AS d ON seq = value",
      now(), to_json(std::vector(seqs.begin(), seqs.end())));
  // Consecutive rows mostly have the same labels.
  std::string labels_text;
  Labels labels;
  return db.all(sql, [&](const Rows& row) {
    if (with_labels == WithLabels::yes && row.text(6) != labels_text)
      labels = from_json<Labels>(labels_text = row.text(6));
    DeviceListing entry{.labels = labels};
    row.read(0, entry.id, entry.kind, entry.model, entry.host, entry.last_run_at, entry.driver);
    row.read(7, entry.version, entry.maintenance_until);
    return entry;
  });
}

}  // namespace vecbench::store
