#include "server/service/ingest/run_ingest.h"

#include <fmt/core.h>

#include "schema/codec/json.h"
#include "schema/codec/run_difference.h"
#include "server/analysis/plausibility.h"
#include "server/service/ingest/import_targets.h"
#include "server/store/implausible_figures.h"
#include "server/store/imports.h"

namespace vecbench {
namespace {

constexpr std::size_t kMostSetAsideListed = 20;

// Stores the run and returns its seq. Adds to `set_aside` why any of its figures are not believed.
std::int64_t store_run(store::Connection& db, Judge& judge, const Run& run,
                       std::string_view compressed, std::vector<std::string>& set_aside) {
  store::InsertedRun stored = store::insert_run(db, run, compressed);
  for (const store::NewPoint& point : stored.points) {
    if (point.why_set_aside && set_aside.size() < kMostSetAsideListed)
      set_aside.push_back(fmt::format("In run {}, {}", run.id, *point.why_set_aside));
  }
  const std::int64_t seq = stored.seq;
  judge.run_stored(run, std::move(stored));
  return seq;
}

// Throws a Problem if the run differs from the stored run that has its id. `path` is the run's
// place in the request.
void check_same_content(Run run, const store::StoredRun& stored, const std::string& path) {
  if (stored.samples_dropped) drop_samples(run);
  if (!first_difference(stored.json, run)) return;
  // A run that was fetched from here may have notes that were added when it was read.
  for (Measurement& m : run.measurements)
    std::erase_if(m.notes,
                  [](const Note& note) { return note.code == analysis::kImplausibleNote; });
  const auto field = first_difference(stored.json, run);
  if (!field) return;
  throw Problem(ProblemKind::conflict,
                fmt::format("The id {} belongs to another run, which differs in {}. Nothing was "
                            "stored. Give this run an id of its own.",
                            run.id, *field),
                path + "id");
}

// Returns the stored run that has this run's id, or one that comes earlier in the same file.
std::optional<store::StoredRun> earlier_run(store::Connection& db, const ImportResult& result,
                                            const std::map<std::string, std::size_t>& positions,
                                            const std::string& id) {
  const auto found = positions.find(id);
  if (found == positions.end()) return store::run_as_stored(db, id);
  return store::StoredRun{to_json(result.runs[found->second]), false};
}

// Works out what the import will store, and throws its refusals. It writes nothing.
ImportResult plan_import(store::Connection& db, const Imported& imported, ImportMode mode) {
  ImportResult result;
  result.format = imported.format;
  result.skipped = imported.skipped;
  result.dry_run = mode.is_dry_run;
  ImportTargets targets(db, mode.may_read);
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < imported.runs.size(); ++i) {
    Run run = imported.runs[i];
    const RunOrigin& origin = imported.origins[i];
    ImportMatch match{.run_id = run.id, .matched_by = origin.matched_by};
    if (const auto stored = earlier_run(db, result, positions, run.id)) {
      // Only a complete run can be compared with the stored one. An incomplete run's id is either
      // derived from its figures, or that of a fuller original.
      if (origin.is_complete) check_same_content(run, *stored, "");
      match.duplicate = true;
      ++result.counts.duplicates;
      auto copy = store::find_run(db, run.id);
      if (!copy) copy = result.runs[positions.at(run.id)];
      targets.check_duplicate(run, *copy);
      if (!mode.may_read) continue;
      run = std::move(*copy);
    } else {
      match.new_device = targets.is_new(run.device.id);
      targets.place(run, origin.is_complete);
      ++result.counts.stored;
      positions.emplace(run.id, result.runs.size());
    }
    result.runs.push_back(std::move(run));
    result.matches.push_back(std::move(match));
  }
  return result;
}

void store_import(store::Connection& db, Judge& judge, ImportResult& result) {
  store::RunSeqRange added;
  std::vector<std::string> set_aside;
  for (std::size_t i = 0; i < result.runs.size(); ++i) {
    if (result.matches[i].duplicate) continue;
    const std::int64_t seq = store_run(db, judge, result.runs[i], {}, set_aside);
    added = {added.first == 0 ? seq : added.first, seq};
    store::add_implausible_notes(db, seq, result.runs[i]);
  }
  if (added.first != 0) result.id = store::insert_import(db, result.format, added);
  std::ranges::move(set_aside, std::back_inserter(result.skipped));
}

// Says which figures storing the runs would set aside.
void warn_of_implausible(store::Connection& db, ImportResult& result) {
  const std::size_t most = result.skipped.size() + kMostSetAsideListed;
  for (std::size_t i = 0; i < result.runs.size(); ++i) {
    if (result.matches[i].duplicate) continue;
    const Run& run = result.runs[i];
    const Device device = store::device_with_peak(db, run);
    for (const Measurement& m : run.measurements) {
      if (m.device_id || !m.value || result.skipped.size() >= most) continue;
      if (const auto why = analysis::why_implausible(device, m.key, *m.value))
        result.skipped.push_back(fmt::format("In run {}, {}", run.id, *why));
    }
  }
}

// A caller who may not read must not find devices by their host or serial, nor look at one without
// leaving a run.
void hide_stored_devices(ImportResult& result) {
  std::vector<Run> runs = std::exchange(result.runs, {});
  const std::vector<ImportMatch> matches = std::exchange(result.matches, {});
  for (std::size_t i = 0; i < runs.size() && !result.dry_run; ++i) {
    if (matches[i].matched_by != MatchedBy::option && matches[i].matched_by != MatchedBy::id)
      continue;
    result.runs.push_back(std::move(runs[i]));
    result.matches.push_back(matches[i]);
  }
}

}  // namespace

IngestResult RunIngest::add(const std::vector<Run>& runs) {
  const std::vector<std::string> compressed = store::compress_runs(runs);
  IngestResult reply;
  committer_.write([&](store::Connection& db, Judge& judge) {
    reply = {};
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (const auto stored = store::run_as_stored(db, runs[i].id)) {
        check_same_content(runs[i], *stored, fmt::format("runs[{}].", i));
        ++reply.duplicates;
      } else {
        store_run(db, judge, runs[i], compressed[i], reply.set_aside);
        ++reply.stored;
      }
    }
  });
  return reply;
}

ImportResult RunIngest::import(std::string_view file, ImportOptions options, ImportMode mode) {
  for (std::string& name : options.devices) name = device_queries_.device_id(name);
  StoredDevices known(database_);
  const Imported imported = import_runs(file, options, &known);
  ImportResult result;
  if (mode.is_dry_run) {
    database_.read([&](store::Connection& db) {
      result = plan_import(db, imported, mode);
      if (mode.may_read) warn_of_implausible(db, result);
    });
  } else {
    committer_.write([&](store::Connection& db, Judge& judge) {
      result = plan_import(db, imported, mode);
      store_import(db, judge, result);
    });
  }
  if (!mode.may_read) hide_stored_devices(result);
  return result;
}

}  // namespace vecbench
