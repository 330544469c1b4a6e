#include "server/cli/import_report.h"

#include <algorithm>

#include "server/analysis/speed.h"
#include "server/cli/output.h"
#include "server/cli/table.h"

namespace vecbench::cli {
namespace {

// An export of a whole service has thousands of runs.
constexpr std::size_t kMostImportedRunsShown = 64;

std::string_view describe_match(MatchedBy matched_by) {
  constexpr auto kTexts =
      std::to_array<std::string_view>({"--device", "id in the file", "serial", "PCI address",
                                       "host's only GPU", "host", "its GPUs"});
  static_assert(kTexts.size() == names_of(MatchedBy()).size());
  return kTexts.at(static_cast<std::size_t>(matched_by));
}

std::string failure_in(const Run& run) {
  if (run.error) return std::string(name_of(run.error->code));
  return std::ranges::any_of(run.measurements, &Measurement::is_wrong) ? "wrong_result" : "";
}

std::vector<Cell> imported_run_row(const Run& run, const ImportMatch& match) {
  return {{"device", run.device.id + (match.new_device ? " (new)" : ""), kLeft},
          {"host", clipped(run.device.host, 40), kLeft},
          {"matched by", std::string(describe_match(match.matched_by)), kLeft},
          {"started", format_time_to_second(run.started_at), kLeft},
          {"figures", std::to_string(run.measurements.size())},
          {"failure", failure_in(run), kLeft},
          {"note", match.duplicate ? "already there" : "", kLeft}};
}

void print_imported_figures(const Run& run) {
  print_line("");
  print_line("{} at {}:", run.device.id, format_time_to_second(run.started_at));
  if (run.error) print_result(wrapped(run.error->detail));
  Rows rows;
  for (const Measurement& m : run.measurements) {
    rows.push_back({{"figure", analysis::describe(m.key), kLeft},
                    {"value", m.is_wrong() ? "wrong" : figure_text(m.value)},
                    {"unit", m.key.unit, kLeft},
                    {"of peak", percent_text(m.percent_of_peak)}});
  }
  if (!rows.empty()) print_result(format_table(rows));
}

}  // namespace

void print_import(const std::string& file, const ImportResult& result) {
  print_line("{} ({}): {} {}, {} already there", file, result.format, result.counts.stored,
             result.dry_run ? "would be stored" : "stored", result.counts.duplicates);
  // An older service lists runs, but no matches.
  const std::size_t listed = std::min(result.runs.size(), result.matches.size());
  const std::size_t shown = std::min(listed, kMostImportedRunsShown);
  Rows rows;
  for (std::size_t i = 0; i < shown; ++i)
    rows.push_back(imported_run_row(result.runs[i], result.matches[i]));
  if (!rows.empty()) print_result(format_table(rows));
  if (listed > shown) print_line("And {} more, which --format json lists.", listed - shown);
  for (std::size_t i = 0; i < shown && result.dry_run; ++i) {
    if (!result.matches[i].duplicate) print_imported_figures(result.runs[i]);
  }
}

}  // namespace vecbench::cli
