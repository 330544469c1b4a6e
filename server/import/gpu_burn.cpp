#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/model/tool_verdict.h"
#include "schema/util/ids.h"
#include "schema/util/quantile.h"
#include "server/import/gpu_burn_log.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

// Imports each GPU's steady rate and verdict from gpu-burn's output.
namespace vecbench::importing {
namespace gpu_burn {
namespace {

// The list is of all the host's GPUs, while the columns are of the visible ones, fastest first.
DraftRun draft_for(const BurnOutput& output, std::size_t column) {
  DraftRun draft{.has_time = output.first_summary_at.has_value()};
  draft.run.started_at = output.first_summary_at.value_or(Timestamp());
  // With -i, the only column is called GPU 0, whichever it is.
  const bool is_chosen = output.columns.size() == 1 && output.initialized.size() == 1;
  draft.gpu_index = std::to_string(is_chosen ? *output.initialized.begin() : column);
  const auto is_like_first = [&](const auto& gpu) { return gpu.first == output.listed[0].first; };
  if (output.listed.empty() || output.has_slices ||
      !std::ranges::all_of(output.listed, is_like_first))
    return draft;
  draft.run.device.model = output.listed[0].first;
  if (output.listed.size() == output.columns.size() && is_id(output.listed[column].second))
    draft.run.device.id = output.listed[column].second;
  return draft;
}

// Returns the rate at which the GPU ended, unless that strays from its level in the later half.
std::optional<double> steady_rate(const BurnOutput& output, const BurnColumn& column) {
  // The first report includes the start. A log that was copied from a terminal may lack it.
  const bool is_past_first = output.batch > 0 && std::cmp_greater(column.processed, output.batch);
  if (column.rates.size() < (is_past_first ? 1U : 2U)) return std::nullopt;
  const auto later = std::span(column.rates).subspan(column.rates.size() / 2);
  const double level = median(later);
  if (level <= 0) return std::nullopt;
  return std::abs(later.back() - level) <= 0.02 * level ? later.back() : level;
}

Measurement measurement_for(const BurnOutput& output) {
  Measurement m{.key = {.benchmark = "burn",
                        .variant = output.uses_tensor_cores ? "tensor_cores" : "default",
                        .dtype = output.dtype.empty() ? "unknown" : output.dtype,
                        .unit = "TFLOP/s"},
                .traits = kArithmeticTraits};
  // Runs of unknown precisions share a series, in which a change means little.
  m.traits.affects_health = !output.dtype.empty();
  // The size of the matrices has changed between versions, and the rate with it.
  const std::uint64_t elements = output.result_bytes / (output.dtype == "f64" ? 8 : 4);
  if (elements > 0) m.key.params["size"] = json_text(std::llround(std::sqrt(elements)));
  return m;
}

// A GPU that could not start is shown as dead too.
bool has_started(const BurnOutput& output, const BurnColumn& column, const DraftRun& draft) {
  if (column.processed > 0) return true;
  if (output.start_failure) return false;
  const auto has_worked = [](const BurnColumn& each) { return each.processed > 0; };
  return output.crash || (std::ranges::any_of(output.columns, has_worked) &&
                          output.initialized.contains(to_count(draft.gpu_index).value_or(0)));
}

bool has_stalled(const BurnOutput& output, const BurnColumn& column) {
  return output.progress_pct - column.reported_at_pct > std::max(25.0, 3 * column.longest_gap_pct);
}

// A message does not name its GPU. Returns the one column that stopped, apart from any that
// could not start for another reason.
std::optional<std::size_t> column_with_hardware_error(const BurnOutput& output) {
  if (!output.hardware_error) return std::nullopt;
  if (output.columns.size() == 1) return 0;
  std::vector<std::size_t> stopped;
  for (std::size_t i = 0; i < output.columns.size(); ++i) {
    const BurnColumn& column = output.columns[i];
    const bool has_stopped = column.processed == 0 ? !output.start_failure
                                                   : column.has_died || has_stalled(output, column);
    if (has_stopped) stopped.push_back(i);
  }
  return stopped.size() == 1 ? std::optional(stopped.front()) : std::nullopt;
}

std::string hardware_error_text(const BurnOutput& output) {
  const Line line = output.hardware_error.value_or(Line());
  return printable(fmt::format("gpu-burn reported: {}.", trim(line.text).substr(0, 500)));
}

// Returns why a GPU without errors has not passed either, or null if it has.
const char* why_no_pass(const BurnOutput& output, const BurnColumn& column) {
  if (column.has_died) return "could not start";
  if (column.processed == 0) return "processed nothing";
  if (has_stalled(output, column)) return "stopped reporting early";
  return steady_rate(output, column) ? nullptr : "ran too briefly to warm up";
}

void add_column(const BurnOutput& output, std::size_t index, ParsedRuns& parsed) {
  const BurnColumn& column = output.columns[index];
  DraftRun& draft = parsed.add(draft_for(output, index));
  Measurement m = measurement_for(output);
  if (column.has_errors || (column.is_ok == false && !column.has_died)) {
    m.verified = false;
    add_failure(draft.run, ErrorCode::wrong_result,
                "gpu-burn's matrix products differed from each other.");
    parsed.add(draft.run, m);
  }
  const std::optional<std::size_t> blamed = column_with_hardware_error(output);
  if (blamed == index) {
    add_failure(draft.run, ErrorCode::hardware_failure, hardware_error_text(output));
  } else if (column.has_died && has_started(output, column, draft)) {
    add_failure(draft.run, ErrorCode::hardware_failure,
                fmt::format("Its process in gpu-burn died. {}",
                            output.crash ? trim(output.crash->text) : "The log does not say why."));
  }
  if (draft.run.error) return;
  if (const char* why = why_no_pass(output, column)) {
    parsed.skip(fmt::format("GPU {} {}, which is no pass and no fault.", draft.gpu_index, why));
    return;
  }
  m.value = round_off(steady_rate(output, column).value_or(0) / 1000);
  m.verified = column.is_ok;
  if (output.hardware_error && !blamed)
    m.notes.push_back({kNoPassNote, hardware_error_text(output)});
  parsed.add(draft.run, std::move(m));
}

void add_node_failure(const BurnOutput& output, ParsedRuns& parsed) {
  if (!output.hardware_error || column_with_hardware_error(output)) return;
  DraftRun draft = node_draft("");
  draft.has_time = output.first_summary_at.has_value();
  draft.run.started_at = output.first_summary_at.value_or(Timestamp());
  add_failure(draft.run, ErrorCode::hardware_failure, hardware_error_text(output));
  parsed.add(std::move(draft));
}

}  // namespace
}  // namespace gpu_burn

void read_gpu_burn(const InputFile& file, ParsedRuns& parsed) {
  for (const BurnOutput& output : find_burn_outputs(file.lines)) {
    if (const auto& line = output.start_failure) parsed.skip(at_line(*line, printable(line->text)));
    if (output.columns.empty())
      parsed.skip(output.first_line, "this run of gpu-burn has no results");
    for (std::size_t i = 0; i < output.columns.size(); ++i) gpu_burn::add_column(output, i, parsed);
    gpu_burn::add_node_failure(output, parsed);
  }
}

}  // namespace vecbench::importing
