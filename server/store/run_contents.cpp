#include "server/store/run_contents.h"

#include <set>

#include "schema/codec/json.h"

namespace vecbench::store {
namespace {

// Adds the condition that a column's JSON list has one of the names.
void add_has_name(Sql& sql, const char* column,
                  const std::optional<std::vector<std::string>>& names) {
  if (!names) return;
  sql.add("AND EXISTS (SELECT 1 FROM json_each(").add(column).add(") AS name");
  sql.add_list("WHERE name.value COLLATE NOCASE IN", names).add(")");
}

std::string json_list_of(const std::set<std::string>& names) {
  return to_json(std::vector<std::string>(names.begin(), names.end()));
}

Sql& add_matching_contents(Sql& sql, const ContentFilter& filter) {
  sql.add("content_seq IN (SELECT seq FROM contents WHERE 1")
      .add_list("AND suite COLLATE NOCASE IN", filter.suites);
  add_has_name(sql, "benchmarks", filter.benchmarks);
  add_has_name(sql, "tools", filter.tools);
  return sql.add(")");
}

}  // namespace

void record_content(Connection& db, const Run& run, std::int64_t run_seq, std::int64_t device_seq) {
  std::set<std::string> benchmarks;
  std::set<std::string> tools;
  for (const Measurement& measurement : run.measurements) {
    if (measurement.device_id) continue;
    benchmarks.insert(measurement.key.benchmark);
    if (measurement.key.tool) tools.insert(*measurement.key.tool);
  }
  if (run.command) benchmarks.insert(*run.command);
  db.execute("INSERT INTO add_run_content VALUES (?, ?, ?, ?, ?)", run_seq, device_seq,
             run.suite.value_or(""), json_list_of(benchmarks), json_list_of(tools));
}

bool matches_few_runs(Connection& db, const ContentFilter& filter) {
  constexpr int kFewRuns = 20'000;
  Sql sql("SELECT 1 FROM run_contents WHERE");
  return !db.integer(add_matching_contents(sql, filter).add("LIMIT 1 OFFSET ?", kFewRuns));
}

void add_run_has_content(Sql& sql, const ContentFilter& filter) {
  if (filter.is_all()) return;
  sql.add("AND EXISTS (SELECT 1 FROM run_contents WHERE run_seq = runs.seq AND +");
  add_matching_contents(sql, filter).add(")");
}

void add_runs_with_content(Sql& sql, const ContentFilter& filter) {
  add_matching_contents(sql.add("AND runs.seq IN (SELECT run_seq FROM run_contents WHERE"), filter)
      .add(")");
}

void add_device_has_content(Sql& sql, const ContentFilter& filter) {
  if (filter.is_all()) return;
  sql.add("AND EXISTS (SELECT 1 FROM device_contents WHERE device_seq = devices.seq AND +");
  add_matching_contents(sql, filter).add(")");
}

}  // namespace vecbench::store
