#include "server/store/findings.h"

#include <algorithm>
#include <functional>

#include "schema/codec/json.h"
#include "server/analysis/advice.h"
#include "server/analysis/slow_links.h"
#include "server/analysis/units.h"
#include "server/store/finding_summaries.h"
#include "server/store/reading_trackers.h"

namespace vecbench::store {
namespace {

void add_finding_has_run(Sql& sql, const ContentFilter& filter) {
  sql.add("EXISTS (SELECT 1 FROM runs WHERE runs.id IN (findings.document ->> 'first_run_id',")
      .add("findings.document ->> 'last_run_id')");
  add_run_has_content(sql, filter);
  sql.add(")");
}

void add_finding_has_content(Sql& sql, const ContentFilter& filter) {
  if (filter.suites) add_finding_has_run(sql.add("AND"), {.suites = filter.suites});
  if (!filter.benchmarks) return;
  // A fault or a degradation has no series, so it goes by the benchmarks of its runs.
  sql.add_list("AND (benchmark COLLATE NOCASE IN", filter.benchmarks);
  add_finding_has_run(sql.add("OR series_seq IS NULL AND"), {.benchmarks = filter.benchmarks});
  sql.add(")");
}

Sql select_findings(const char* columns, const FindingFilter& filter) {
  Sql sql(columns);
  sql.add("FROM findings WHERE 1")
      .add_if("AND device_id = ?", filter.device_id)
      .add_if("AND series_seq = ?", filter.series)
      .add_if("AND last_seen_at >= ?", filter.last_seen_since)
      .add_if(filter.device_id ? "AND +incident_id = ?" : "AND incident_id = ?",
              filter.incident_id);
  if (filter.kind) sql.add("AND kind = ?", name_of(*filter.kind));
  // A unary + keeps SQLite from using the index on `state`, where another is far more selective.
  const bool is_narrow = filter.device_id || filter.series || filter.incident_id;
  sql.add_names(is_narrow ? "AND +state IN" : "AND state IN", filter.states);
  if (filter.only_open) sql.add(is_narrow ? "AND +" : "AND").add(kIsOpen);
  sql.add_names("AND action IN", filter.actions);
  add_selected_devices(sql, filter.selection);
  if (filter.devices)
    add_seqs(sql, "AND device_id IN (SELECT id FROM devices WHERE seq IN", filter.devices).add(")");
  add_finding_has_content(sql, filter.content);
  return sql;
}

void add_open(Sql& sql, const DeviceIds& devices) {
  sql.add(devices ? "+" : "").add(kIsOpen).add_list("AND device_id IN", devices);
}

void add_closed_by_retiring(Sql& sql, const DeviceIds& devices) {
  sql.add("seq IN (SELECT f.seq FROM heartbeats AS h INDEXED BY silent_devices")
      .add("CROSS JOIN findings AS f USING (device_id)")
      .add("WHERE silent_since IS NOT NULL AND kind = 'silent' AND last_seen_at = silent_since")
      .add("AND +state = 'resolved'")
      .add_list("AND h.device_id IN", devices);
  if (devices) {
    sql.add("UNION ALL SELECT f.seq FROM devices AS d INDEXED BY retired_devices")
        .add("CROSS JOIN findings AS f ON device_id = d.id")
        .add("WHERE retired_at IS NOT NULL AND f.kind != 'silent' AND resolution = 'retired'")
        .add_list("AND d.id IN", devices);
  }
  sql.add(")");
}

// An open finding that an older format saved gets its action when it is read.
Finding read_finding(Connection& db, const Rows& row) {
  auto finding = from_json<Finding>(row.text(0));
  if (is_open(finding.state) && !finding.action) analysis::advise(finding, {}, {});
  return with_cached_readings(db, std::move(finding));
}

int bits_of(const std::vector<Component>& components) {
  unsigned bits = 0;
  for (const Component each : components) bits |= 1U << static_cast<unsigned>(each);
  return static_cast<int>(bits);
}

std::vector<Component> components_in(unsigned bits) {
  std::vector<Component> components;
  for (unsigned i = 0; i < names_of(Component{}).size(); ++i) {
    if (((bits >> i) & 1U) != 0) components.push_back(static_cast<Component>(i));
  }
  return components;
}

template <NamedEnum T>
std::optional<std::string_view> optional_name(std::optional<T> value) {
  return value ? std::optional(name_of(*value)) : std::nullopt;
}

analysis::SlowdownSignature read_signature(const Rows& row) {
  analysis::SlowdownSignature signature;
  row.read(0, signature.device_id, signature.model, signature.benchmark, signature.change_pct);
  if (!row.is_null(4))
    signature.common_cause = {std::string(row.text(4)), std::string(row.text(5))};
  return signature;
}

}  // namespace

void save_finding(Connection& db, const Finding& finding) {
  const std::optional<analysis::CommonCause> common_cause = analysis::common_cause_of(finding);
  const Evidence& evidence = finding.evidence;
  const int changed = db.execute(
      "INSERT INTO findings (id, device_id, series_seq, opened_at, document, kind, state, "
      "incident_id, host, model, benchmark, what, after, change_pct, confirmed, may_be_contention, "
      "last_seen_at, text, affects_health, recovering, health, action, advice, affects, "
      "primary_id) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, "
      "?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25) ON CONFLICT (id) DO UPDATE SET "
      "(document, kind, state, incident_id, host, model, benchmark, what, after, change_pct, "
      "confirmed, may_be_contention, last_seen_at, text, affects_health, recovering, health, "
      "action, advice, affects, primary_id) = (?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, "
      "?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25) WHERE document != ?5",
      finding.id, finding.device_id, finding.series_id, finding.opened_at, to_json(finding),
      name_of(finding.kind), name_of(finding.state), finding.incident_id, finding.host,
      finding.model, finding.series ? std::optional(finding.series->benchmark) : evidence.rule,
      common_cause ? std::optional(common_cause->what) : std::nullopt,
      common_cause ? std::optional(common_cause->after) : std::nullopt, evidence.total_change_pct,
      evidence.confirmed, evidence.may_be_contention, finding.last_seen_at,
      analysis::summary_with_cause(finding), finding.affects_health, evidence.recovering,
      optional_name(evidence.health), optional_name(finding.action), finding.advice,
      bits_of(finding.affects), finding.primary_id);
  if (changed == 0) return;
  mark_summaries_stale(db, finding.device_id);
  // No other finding can pass to another device, so no other pays for rewriting that index.
  if (analysis::is_slow_link(finding)) {
    db.execute("UPDATE findings SET device_id = ?1 WHERE id = ?2 AND device_id != ?1",
               finding.device_id, finding.id);
  }
}

std::optional<Finding> find_finding(Connection& db, const std::string& id) {
  return db.first(Sql("SELECT document FROM findings WHERE id = ?", id),
                  std::bind_front(read_finding, std::ref(db)));
}

Page<Finding> list_findings(Connection& db, const FindingFilter& filter, const PageRequest& page) {
  // The documents are read separately, so that a sort need not carry them.
  Rows rows =
      db.query(select_findings("SELECT 0, seq", filter)
                   .add("AND seq < ? ORDER BY seq DESC LIMIT ?", page.after.seq, page.limit + 1));
  return read_page<Finding>(std::move(rows), page.limit, [&](const Rows& row, std::size_t& bytes) {
    return finding_at(db, row.integer(1), bytes).value_or(Finding());
  });
}

std::vector<FindingKey> list_finding_keys(Connection& db, const FindingFilter& filter) {
  const Sql sql = select_findings(
      "SELECT seq, id, device_id, incident_id, "
      "iif(state IN ('open', 'acknowledged'), coalesce(primary_id, id), '')",
      filter);
  return db.all(sql, [](const Rows& row) {
    FindingKey key;
    row.read(0, key.seq, key.id, key.device_id, key.incident_id, key.problem_id);
    return key;
  });
}

std::optional<Finding> finding_at(Connection& db, std::int64_t seq, std::size_t& bytes) {
  return db.first(Sql("SELECT document FROM findings WHERE seq = ?", seq), [&](const Rows& row) {
    bytes += row.text(0).size();
    return read_finding(db, row);
  });
}

std::vector<Finding> all_findings(Connection& db, const FindingFilter& filter) {
  return db.all(select_findings("SELECT document", filter).add("ORDER BY seq"),
                std::bind_front(read_finding, std::ref(db)));
}

std::vector<GroupCount> count_findings(Connection& db, const FindingFilter& filter,
                                       const GroupBy& by) {
  Sql sql = select_findings("WITH chosen AS (SELECT device_id", filter);
  add_value_of(sql.add(") SELECT"), by);
  return read_groups(
      db.query(sql.add(", count(*) FROM chosen JOIN devices ON id = device_id GROUP BY 1")));
}

std::vector<std::int64_t> devices_with_findings(Connection& db, const FindingFilter& filter) {
  return db.all(
      select_findings("SELECT seq FROM devices WHERE id IN (SELECT device_id", filter).add(")"),
      [](const Rows& row) { return row.integer(0); });
}

std::vector<analysis::OpenFinding> list_open_findings(Connection& db, const DeviceIds& devices,
                                                      WhichFindings which) {
  Sql sql(
      "SELECT device_id, model, benchmark, change_pct, what, after, id, kind, text, "
      "state = 'acknowledged', confirmed, may_be_contention, last_seen_at, series_seq, "
      "incident_id, seq, affects_health, recovering, "
      "(SELECT key ->> 'dtype' FROM series WHERE series.seq = series_seq), "
      "(SELECT key ->> 'tool' FROM series WHERE series.seq = series_seq), "
      "health, action, advice, affects, primary_id FROM findings WHERE");
  which == WhichFindings::open ? add_open(sql, devices) : add_closed_by_retiring(sql, devices);
  auto findings = db.all(sql, [](const Rows& row) {
    analysis::OpenFinding f{read_signature(row)};
    row.read(6, f.id, f.kind, f.text, f.acknowledged, f.confirmed, f.may_be_contention,
             f.last_seen_at, f.series, f.incident_id, f.seq, f.affects_health, f.recovering);
    SeriesKey key{.benchmark = f.signature.benchmark};
    row.read(18, key.dtype, key.tool);
    f.compute_unit = analysis::own_unit_name(key);
    unsigned affects = 0;
    row.read(20, f.health, f.action, f.advice, affects, f.primary_id);
    f.affects = components_in(affects);
    return f;
  });
  for (analysis::OpenFinding& each : findings) {
    if (each.action) continue;
    Finding older = find_finding(db, each.id).value_or(Finding());
    if (!is_open(older.state)) analysis::advise(older, {}, {});
    std::tie(each.action, each.advice, each.affects) =
        std::tie(older.action, older.advice, older.affects);
  }
  std::ranges::sort(findings, {}, &analysis::OpenFinding::seq);
  return findings;
}

std::vector<analysis::SlowdownSignature> list_open_slowdowns(Connection& db,
                                                             const std::string& device_id) {
  Sql sql("SELECT device_id, model, benchmark, change_pct, what, after FROM findings WHERE");
  sql.add("device_id = ? AND benchmark IS NOT NULL AND affects_health AND +", device_id);
  return db.all(sql.add(kIsOpen), read_signature);
}

}  // namespace vecbench::store
