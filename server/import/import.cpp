#include "server/import/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "schema/util/text.h"
#include "server/import/complete_runs.h"

namespace vecbench {
namespace {

using namespace importing;

constexpr std::size_t kMaxMessages = 50;

struct Format {
  std::string_view name;
  Reader* read;
  std::string_view tool;  // Empty for vecbench's files, whose measurements name their tool.
  bool is_lossless = false;
};

constexpr auto kFormats = std::to_array<Format>({
    {"vecbench-json", read_own_json, "", true},
    {"vecbench-csv", read_own_csv, ""},
    {"babelstream", read_babelstream, "babelstream"},
    {"nvbandwidth-text", read_nvbandwidth_text, "nvbandwidth"},
    {"nvbandwidth-json", read_nvbandwidth_json, "nvbandwidth"},
    {"nvbench-json", read_nvbench, "nvbench"},
    {"nvbench-csv", read_nvbench_csv, "nvbench"},
    {"bandwidthtest", read_bandwidth_test, "bandwidthtest"},
    {"nccl-tests", read_nccl_tests, "nccl-tests"},
    {"dcgmi-diag", read_dcgm_diag, "dcgmi"},
    {"gpu-burn", read_gpu_burn, "gpu-burn"},
    {"superbench", read_superbench, "superbench"},
    {"google-benchmark", read_google_benchmark, "google-benchmark"},
    {"tutorial-csv", read_tutorial_csv, "tutorial"},
});

bool has_runs(const ParsedRuns& parsed) { return std::ranges::any_of(parsed.drafts, has_result); }

std::vector<std::string> first_distinct(const std::vector<std::string>& messages,
                                        std::size_t most) {
  std::set<std::string_view> seen;
  std::vector<std::string> kept;
  for (const std::string& message : messages) {
    if (seen.insert(message).second && kept.size() < most) kept.push_back(message);
  }
  if (seen.size() > most) kept.push_back(fmt::format("And {} more.", seen.size() - most));
  return kept;
}

Problem no_results(const InputFile& file, const Imported& imported) {
  if (!imported.format.empty()) {
    const std::string why = imported.skipped.empty()
                                ? "Check that it is complete."
                                : join(first_distinct(imported.skipped, 3), " ");
    return {ProblemKind::invalid,
            fmt::format("The file is {} output, but has no result to import. {}", imported.format,
                        why)};
  }
  if (const auto& why = file.bad_json) return {ProblemKind::invalid, *why};
  if (file.lines.empty() && file.documents.empty()) {
    return {ProblemKind::invalid, "The file is empty. Send a benchmark's output."};
  }
  return {ProblemKind::invalid,
          "The file's format is not recognised. These are: BabelStream (text, CSV), nvbandwidth "
          "(text, JSON), nvbench (JSON, CSV), bandwidthTest (text, CSV), nccl-tests (text), dcgmi "
          "diag (JSON), gpu-burn (text), SuperBench (results-summary.jsonl), Google Benchmark "
          "(JSON, CSV), a CSV with the columns N, BlockSize, Time(ms), Bandwidth(GB/s), and "
          "vecbench's own JSON and CSV, which needs the columns run_id, benchmark, value, unit and "
          "better. Save a spreadsheet as CSV first."};
}

}  // namespace

Imported import_runs(std::string_view bytes, const ImportOptions& options, KnownDevices* known) {
  const InputFile file(bytes, options.started_at);
  Imported imported;
  std::vector<ToolOutput> outputs;
  // A batch job's log may hold the output of several tools.
  for (const Format& format : kFormats) {
    ParsedRuns parsed;
    format.read(file, parsed);
    if (parsed.drafts.empty() && parsed.skipped.empty()) continue;
    imported.format.append(imported.format.empty() ? "" : "+").append(format.name);
    imported.skipped.insert(imported.skipped.end(), parsed.skipped.begin(), parsed.skipped.end());
    if (!has_runs(parsed)) continue;
    imported.is_lossless = imported.is_lossless && format.is_lossless;
    outputs.push_back({format.tool, format.is_lossless, std::move(parsed.drafts)});
  }
  complete_runs(std::move(outputs), options, known, imported);
  if (imported.runs.empty()) throw no_results(file, imported);
  if (const auto& why = file.bad_json) imported.skipped.push_back(*why);
  imported.skipped = first_distinct(imported.skipped, kMaxMessages);
  return imported;
}

}  // namespace vecbench
