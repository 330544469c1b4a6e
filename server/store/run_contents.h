#pragma once

#include "schema/model/run.h"
#include "server/store/sqlite.h"

// A run's content is its suite and the names of its benchmarks and tools. It is stored apart, so
// that filters need not read runs.
namespace vecbench::store {

// Its parts are combined with AND, and the names in one with OR. Letter case does not matter.
struct ContentFilter {
  std::optional<std::vector<std::string>> suites;
  std::optional<std::vector<std::string>> benchmarks;
  std::optional<std::vector<std::string>> tools;

  [[nodiscard]] bool is_all() const { return !suites && !benchmarks && !tools; }
};

void record_content(Connection& db, const Run& run, std::int64_t run_seq, std::int64_t device_seq);

// Whether so few runs match that it is cheaper to sort them than to search all runs by time.
bool matches_few_runs(Connection& db, const ContentFilter& filter);

// These add the condition that a row of `runs` matches. The first checks each row that the rest of
// the query finds, and the second has the query start from the matches.
void add_run_has_content(Sql& sql, const ContentFilter& filter);
void add_runs_with_content(Sql& sql, const ContentFilter& filter);

// Adds the condition that a row of `devices` has had a matching run.
void add_device_has_content(Sql& sql, const ContentFilter& filter);

}  // namespace vecbench::store
