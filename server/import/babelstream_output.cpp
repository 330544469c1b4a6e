#include "server/import/babelstream_output.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

// These lines come before a table, so one that follows a table starts the next output.
constexpr auto kPreamble = std::to_array<std::string_view>(
    {"version:", "implementation:", "running kernels", "running triad", "precision:", "using ",
     "cuda driver:", "cuda device", "phase", "validation failed", "failed validation"});

bool is_banner(std::string_view text) { return text == "BabelStream" || text == "GPU-STREAM"; }

bool starts_results(std::string_view text) {
  if (after_prefix(text, "Runtime (seconds):")) return true;
  const std::string key = slug(text);
  return contains(key, "function") && (contains(key, "minsec") || contains(key, "nelements"));
}

// Reads `Using CUDA device TITAN Xp`, or `CUDA Device 0: "NVIDIA H100" 132 SMs...`.
void read_device(std::string_view text, BabelStreamOutput& output) {
  const std::vector<std::string_view> parts = words(text);
  if (parts.size() < 4 || lower(parts[parts[0] == "Using" ? 2 : 1]) != "device") return;
  const std::string_view name =
      unquoted(text.substr(static_cast<std::size_t>(parts[3].data() - text.data())));
  if (parts[0] == "Using") {
    if (output.implementation.empty()) output.implementation = lower(parts[1]);
  } else if (parts[0] == "CUDA" && parts[2].ends_with(':')) {
    if (output.implementation.empty()) output.implementation = "cuda";
    output.gpu_index = parts[2];
  } else {
    return;
  }
  output.model = name.substr(0, name.find('"'));
}

// Returns the number that follows a label such as "diff=", if it is finite.
std::optional<double> number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(text.substr(at + label.size()));
  return to_real(rest.substr(0, rest.find_first_of(" \t,;)")));
}

// Returns the relative error in a failed check of the sum, or 1 if the line has none.
double sum_error_in(std::string_view text) {
  const auto difference = number_after(text, "diff=");
  const auto largest = number_after(text, "largest=");
  if (difference && largest && *largest > 0) return *difference / *largest;
  const auto error = number_after(text, "relative error=");
  return std::abs(error ? *error : number_after(text, "Error ").value_or(1));
}

void read_failure(std::string_view text, BabelStreamOutput& output) {
  auto subject = after_prefix(text, "Validation failed on ");
  if (!subject) subject = after_prefix(text, "FAILED validation of ");
  if (subject) {
    const std::string name = lower(subject->substr(0, subject->find_first_of("[.: ")));
    if (name == "sum") output.sum_error = sum_error_in(text);
    if (name == "a" || name == "b" || name == "c") output.has_wrong_arrays = true;
  } else if (output.sum_error && after_prefix(text, "Sum was ")) {
    // Up to 3.4 the error on the line before is absolute, so the two sums are used instead.
    const auto is = number_after(text, " was ");
    const auto should = number_after(text, " should be ");
    if (is && should && *should != 0) output.sum_error = std::abs((*is - *should) / *should);
  } else if (!output.has_table && output.error.empty() && after_prefix(text, "Error")) {
    output.error = text;
  }
}

bool has_failed_check(const BabelStreamOutput& output) {
  return output.has_wrong_arrays || output.sum_error;
}

void add_failed_checks(const BabelStreamOutput& from, BabelStreamOutput& to) {
  to.has_wrong_arrays = to.has_wrong_arrays || from.has_wrong_arrays;
  to.sum_error = std::max(to.sum_error, from.sum_error);
}

void read_line(std::string_view text, BabelStreamOutput& output) {
  output.has_banner = output.has_banner || is_banner(text);
  output.has_table = output.has_table || starts_results(text);
  if (after_prefix(text, "Running triad")) output.is_triad_only = true;
  if (const auto version = after_prefix(text, "Version:"); version && output.has_banner)
    output.version = *version;
  if (const auto name = after_prefix(text, "Implementation:")) output.implementation = lower(*name);
  if (const auto n = after_prefix(text, "Number of elements:")) output.n = to_count(*n);
  if (const auto size = after_prefix(text, "Array size:"))
    output.array_size = trim(size->substr(0, size->find('(')));
  if (after_prefix(text, "Precision:") == "float") output.element_bytes = 4;
  if (after_prefix(text, "Precision:") == "double") output.element_bytes = 8;
  for (const char* label : {"Memory:", "Memory Allocation:"}) {
    const auto memory = after_prefix(text, label);
    if (memory == "MANAGED" || memory == "PAGEFAULT") output.memory = lower(memory.value_or(""));
  }
  for (const char* label : {"Driver:", "CUDA Driver:"}) {
    const auto driver = after_prefix(text, label);
    if (driver && (output.implementation == "cuda" || after_prefix(text, "CUDA"))) {
      output.cuda_driver = cuda_version_of(*driver);
    }
  }
  read_device(text, output);
  read_failure(text, output);
}

}  // namespace

std::vector<BabelStreamOutput> babelstream_outputs(Lines lines) {
  std::vector<BabelStreamOutput> outputs(1);
  std::size_t start = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view text = unquoted(lines[i].text);
    const auto opens = [&](std::string_view opening) {
      return after_prefix(text, opening).has_value();
    };
    if (is_banner(text) || (outputs.back().has_table && std::ranges::any_of(kPreamble, opens))) {
      outputs.emplace_back();
      start = i;
    }
    outputs.back().lines = lines.subspan(start, i + 1 - start);
    read_line(text, outputs.back());
  }
  // Failures go to stderr, which a log may hold before the banner, within the table or after it.
  std::vector<BabelStreamOutput> found;
  for (const BabelStreamOutput& output : outputs) {
    if (output.has_banner || output.has_table) {
      found.push_back(output);
    } else if (!found.empty()) {
      BabelStreamOutput& last = found.back();
      last.lines = {last.lines.data(), output.lines.data() + output.lines.size()};
      add_failed_checks(output, last);
    }
  }
  // With --csv there is no banner, and from 5.0 on no table follows a failure.
  if (found.empty() && has_failed_check(outputs.front())) return {outputs.front()};
  if (!found.empty()) add_failed_checks(outputs.front(), found.front());
  return found;
}

}  // namespace vecbench::importing
