#include "server/import/gpu_burn_log.h"

#include <algorithm>
#include <array>

#include "server/import/cuda_errors.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

namespace vecbench::importing {
namespace gpu_burn_log {
namespace {

constexpr std::size_t kMaxColumns = 256;

// A healthy GPU fails with these if the program was built for another, or it is in use.
constexpr auto kStartErrors = std::to_array<std::string_view>(
    {"Couldn't init", "out of memory", "ALLOC_FAILED", "NOT_INITIALIZED", "ARCH_MISMATCH",
     "NOT_SUPPORTED", "no kernel image"});

// Returns the text after `from` and before the next `to`, or "" if it has no `from`.
std::string_view between(std::string_view text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + from.size());
  return trim(text.substr(0, text.find(to)));
}

std::optional<double> percent_in(std::string_view text) {
  const std::vector<std::string_view> before = words(text.substr(0, text.find("proc'd:")));
  if (before.empty() || !before.back().ends_with('%')) return std::nullopt;
  return to_real(before.back().substr(0, before.back().size() - 1));
}

// Reads "280 (31676 Gflop/s) - -1 (0 Gflop/s)".
void read_rates(BurnOutput& output, std::string_view text) {
  const std::vector<std::string_view> all = words(text);
  std::size_t index = 0;
  for (std::size_t i = 2; i < all.size() && index < kMaxColumns; ++i) {
    if (!all[i].starts_with("Gflop/s)")) continue;
    output.columns.resize(std::max(output.columns.size(), index + 1));
    BurnColumn& column = output.columns[index++];
    column.has_died = column.has_died || all[i - 2] == "-1";
    const auto count = static_cast<std::int64_t>(to_count(all[i - 2]).value_or(0));
    if (count <= column.processed) continue;
    column.processed = count;
    column.rates.push_back(to_real(all[i - 1].substr(1)).value_or(0));
    column.longest_gap_pct =
        std::max(column.longest_gap_pct, output.progress_pct - column.reported_at_pct);
    column.reported_at_pct = output.progress_pct;
  }
}

// Reads "-1  (DIED!)- 37  (WARNING!)- 0". The counts restart at each summary.
void read_errors(BurnOutput& output, std::string_view text) {
  const std::string spaced = replace_all(text, ")-", ") -");
  std::size_t index = 0;
  for (const std::string_view word : words(spaced)) {
    index += word == "-" ? 1 : 0;
    if (index >= output.columns.size()) return;
    if (word == "(WARNING!)") output.columns[index].has_errors = true;
    if (word == "(DIED!)") output.columns[index].has_died = true;
  }
}

// A child's messages may come at any time, even in the middle of a progress line.
void read_messages(BurnOutput& output, const Line& line) {
  const std::string_view text = line.text;
  if (const auto index = to_count(between(text, "Initialized device ", " "))) {
    output.initialized.insert(*index);
    if (contains(text, "using FLOATS")) output.dtype = "f32";
    if (contains(text, "using DOUBLES")) output.dtype = "f64";
    output.uses_tensor_cores = output.uses_tensor_cores || contains(text, "Tensor Cores");
  }
  if (const auto bytes = to_count(between(text, "Results are ", " bytes each"))) {
    output.result_bytes = *bytes;
    output.batch = std::max(output.batch, to_count(between(text, "performing ", " ")).value_or(0));
  }
  const std::size_t at = std::min(text.find("Couldn't init"), text.find("Failure during compute"));
  if (at != std::string_view::npos) {
    const bool is_at_start =
        std::ranges::any_of(kStartErrors, [&](auto error) { return contains(text, error); });
    const Line message{text.substr(at), line.number};
    if (hardware_failure_in("gpu-burn", message.text)) {
      output.hardware_error = message;
    } else {
      (is_at_start ? output.start_failure : output.crash) = message;
    }
  }
  if (!output.first_summary_at)
    output.first_summary_at = printed_time(unquoted(between(text, "Summary at:", "\n")));
}

class LogReader {
 public:
  void read(const Line& line) {
    const std::string_view text = unquoted(line.text);
    const std::string_view number = between(text, "GPU ", ":");
    if (contains(text, "proc'd:")) {
      read_progress(line, text);
    } else if (contains(text, "(UUID: ")) {
      read_listed(line, text, number);
    } else if (contains(text, "Tested ") && text.ends_with(" GPUs:")) {
      current(line, is_over_);
      is_over_ = true;
    } else if (is_over_ && to_count(number) < kMaxColumns && all_digits(number)) {
      read_verdict(to_count(number).value_or(0), text);
    } else if (contains(text, "Initialized device ") || contains(text, "Couldn't init a GPU")) {
      current(line, is_over_);
    }
    if (!outputs_.empty() && !is_over_) read_messages(outputs_.back(), line);
  }

  std::vector<BurnOutput> finish() {
    // Other programs' logs have the lines of `nvidia-smi -L` too.
    std::erase_if(outputs_, [](const BurnOutput& output) {
      return output.columns.empty() && output.dtype.empty() && !output.start_failure &&
             !output.hardware_error;
    });
    // A host's only GPU is the one that failed, even if no progress was printed.
    for (BurnOutput& output : outputs_) {
      if (output.hardware_error && output.columns.empty() && output.listed.size() == 1)
        output.columns.emplace_back();
    }
    return std::move(outputs_);
  }

 private:
  [[nodiscard]] bool has_run() const {
    if (outputs_.empty()) return false;
    const BurnOutput& last = outputs_.back();
    return is_over_ || !last.columns.empty() || last.start_failure || last.hardware_error;
  }

  BurnOutput& current(const Line& line, bool starts_another) {
    if (outputs_.empty() || starts_another) {
      outputs_.push_back({.first_line = line});
      is_over_ = false;
    }
    return outputs_.back();
  }

  void read_progress(const Line& line, std::string_view text) {
    const auto percent = percent_in(text);
    const bool has_restarted =
        !outputs_.empty() && percent && percent < outputs_.back().progress_pct;
    BurnOutput& output = current(line, is_over_ || has_restarted);
    output.progress_pct = percent.value_or(output.progress_pct);
    read_rates(output, between(text, "proc'd:", "errors:"));
    read_errors(output, between(text, "errors:", "temps:"));
  }

  void read_listed(const Line& line, std::string_view text, std::string_view number) {
    BurnOutput& output = current(line, has_run());
    const std::string_view uuid = between(text, "(UUID: ", ")");
    output.has_slices = output.has_slices || uuid.starts_with("MIG-");
    if (!uuid.starts_with("GPU-") || !all_digits(number)) return;
    // A script may have listed the GPUs just before gpu-burn did.
    if (number == "0") output.listed.clear();
    output.listed.emplace_back(between(text.substr(text.find("GPU ")), ":", "(UUID"), uuid);
  }

  void read_verdict(std::size_t index, std::string_view text) {
    if (!text.ends_with(": OK") && !text.ends_with(": FAULTY")) return;
    std::vector<BurnColumn>& columns = outputs_.back().columns;
    columns.resize(std::max(columns.size(), index + 1));
    columns[index].is_ok = text.ends_with("OK");
  }

  std::vector<BurnOutput> outputs_;
  bool is_over_ = false;  // Whether the last output has reached its verdicts.
};

}  // namespace
}  // namespace gpu_burn_log

std::vector<BurnOutput> find_burn_outputs(Lines lines) {
  gpu_burn_log::LogReader reader;
  for (const Line& line : lines) reader.read(line);
  return reader.finish();
}

}  // namespace vecbench::importing
