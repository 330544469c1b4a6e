#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "server/import/babelstream_output.h"
#include "server/import/cuda_errors.h"
#include "server/import/number_parser.h"
#include "server/import/parsing.h"
#include "server/import/readers.h"

// Imports BabelStream's text and CSV. Its rates come from the fastest launch. It gives no
// median, so the measurements have no time.
namespace vecbench::importing {
namespace {

struct Kernel {
  std::string_view name;
  std::string_view benchmark;
  int arrays;  // How many arrays it reads and writes.
};

constexpr auto kKernels = std::to_array<Kernel>({
    {"copy", "copy", 2},
    {"mul", "scale", 2},
    {"add", "add", 3},
    {"triad", "triad", 3},
    {"dot", "dot", 2},
    {"nstream", "nstream", 4},
});

const Kernel* kernel_named(std::string_view name) {
  const auto* const found = std::ranges::find(kKernels, lower(name), &Kernel::name);
  return found == kKernels.end() ? nullptr : found;
}

struct Result {
  Line line;
  const Kernel* kernel = nullptr;
  double bytes_per_second = 0;
  bool is_mean = false;  // With --triad-only, the rate is over all launches.
  std::optional<std::uint64_t> n;
  std::optional<std::uint64_t> element_bytes;
};

// A rate of twelve characters runs into the next column.
std::string_view rate_in(std::string_view word) {
  return std::ranges::count(word, '.') == 2 ? word.substr(0, word.find('.') + 4) : word;
}

std::vector<Result> text_results(const BabelStreamOutput& output, ParsedRuns& parsed) {
  std::vector<Result> results;
  std::optional<double> unit;
  for (const Line& line : output.lines) {
    const std::vector<std::string_view> parts = words(unquoted(line.text));
    if (parts.size() < 2) continue;
    const auto add = [&](std::string_view kernel, std::string_view rate,
                         std::optional<double> scale) {
      const auto value = to_real(rate);
      if (value && scale && decimals_of(rate) >= 3) {
        results.push_back({line, kernel_named(kernel), *value * *scale, output.is_triad_only,
                           output.n, output.element_bytes});
      } else {
        parsed.skip(line, quote(rate) + " is not a rate as BabelStream prints it");
      }
    };
    if (parts[0] == "Function") {
      unit = bytes_per_second_in(parts[1]);
    } else if (output.is_triad_only && parts[0] == "Bandwidth" && parts.size() == 3) {
      add("triad", parts[2], bytes_per_second_in(parts[1]));
    } else if (unit && kernel_named(parts[0]) != nullptr) {
      add(parts[0], rate_in(parts[1]), unit);
    } else if (unit && parts.size() == 5 && to_real(parts[1]) && to_real(parts[4])) {
      add(parts[0], parts[1], unit);
    }
  }
  return results;
}

bool is_babelstream_header(const Table& table) {
  return table.find({"function", "phase"}) && table.find({"n_elements"});
}

// A spreadsheet saves 2.9092e+06 as 2.91E+06.
bool is_rounded(std::string_view cell) { return contains(cell, "E") && decimals_of(cell) <= 2; }

// Recomputes a rounded rate from the fastest time, which may have kept its digits.
void recover_rate(const NumberParser& numbers, const Row& row, Column rate, Column fastest,
                  Result& result) {
  if (result.kernel == nullptr) return;
  const double seconds = is_rounded(row[fastest]) ? 0 : numbers.real(row, fastest).value_or(0);
  const double bytes = result.kernel->arrays * static_cast<double>(result.n.value_or(0)) *
                       static_cast<double>(result.element_bytes.value_or(0));
  if (seconds <= 0 || std::abs((result.bytes_per_second * seconds / bytes) - 1) > 0.0051) {
    throw numbers.bad_cell(row, rate, "a spreadsheet has rounded. Import the original.");
  }
  result.bytes_per_second = to_real(fmt::format("{:.5e}", bytes / seconds)).value_or(0);
}

void add_csv_results(const Table& table, std::vector<Result>& results, ParsedRuns& parsed) {
  const Column function = table.find({"function"});
  if (!function) return;  // Init and Read are not kernels.
  Column rate;
  std::optional<double> unit;
  for (std::size_t i = 0; i < table.slugs.size() && !unit; ++i) {
    rate = i;
    unit = bytes_per_second_in(after_prefix(table.slugs[i], "max").value_or(table.slugs[i]));
  }
  const Column n = table.find({"n_elements"});
  const Column size = table.find({"sizeof"});
  if (!unit || !size) {
    throw bad_line(table.header.line,
                   "the column sizeof, or that of the rate, is missing. Import the file as "
                   "BabelStream wrote it.");
  }
  const Column fastest = table.find({"min_runtime"});
  const NumberParser numbers(
      table, {rate, n, fastest, table.find({"runtime"}), table.find({"avg_runtime"})});
  for (const Row& row : table.rows) {
    if (!is_number(row[n]) && !is_number(row[rate])) continue;
    table.check_width(row);
    // The rate is complete if another cell follows it.
    if (row.cells.size() <=
        std::max({rate, n, size}).value_or(0) + (row.line.has_newline ? 0 : 1)) {
      parsed.skip(row.line, "it is cut short");
      continue;
    }
    results.push_back(
        {row.line, kernel_named(row[function]), numbers.real(row, rate).value_or(0) * *unit,
         table.find({"runtime"}).has_value(), numbers.count(row, n), numbers.count(row, size)});
    if (is_rounded(row[rate])) recover_rate(numbers, row, rate, fastest, results.back());
  }
}

// Most releases print only the array's size, to a tenth of a megabyte.
void infer_n(const BabelStreamOutput& output, std::uint64_t element_bytes, Measurement& m) {
  const std::vector<std::string_view> parts = words(output.array_size);
  if (parts.size() != 2) return;
  const double per_unit = bytes_in(parts[1]).value_or(0) / static_cast<double>(element_bytes);
  const double n = to_real(parts[0]).value_or(0) * per_unit;
  if (n < 1 || n > 0x1p53) return;
  const double power = std::exp2(std::round(std::log2(n)));
  m.key.n =
      static_cast<std::uint64_t>(std::abs(power - n) <= 0.05 * per_unit ? power : std::round(n));
  m.notes.push_back(
      {"n_inferred",
       fmt::format("BabelStream printed no n. This one fits its array of {}.", output.array_size)});
}

// BabelStream allows the sum less error than adding up so many numbers in another order can give.
bool has_wrong_sum(const BabelStreamOutput& output, std::optional<std::uint64_t> element_bytes) {
  return output.sum_error >= (element_bytes == 4 ? 1e-4 : 1e-7);
}

Measurement measurement_for(const BabelStreamOutput& output, const Result& result,
                            std::string_view benchmark) {
  std::string variant = output.implementation.empty() ? "default" : output.implementation;
  std::ranges::replace(variant, ' ', '_');
  if (!output.memory.empty()) variant += "_" + output.memory;
  if (result.is_mean) variant += "_triad_only";
  const std::uint64_t bytes = result.element_bytes.value_or(0);
  Measurement m{
      .key = {std::string(benchmark), variant, bytes == 4 ? "f32" : "f64", result.n.value_or(0)}};
  if (!result.n && bytes > 0) infer_n(output, bytes, m);
  m.traits = memory_traits(m.key.n);
  const bool is_dot = benchmark == "dot";
  if (output.has_wrong_arrays || (is_dot && has_wrong_sum(output, result.element_bytes))) {
    m.verified = false;
    return m;
  }
  m.value = round_off(result.bytes_per_second / 1e9);
  if (is_dot && output.sum_error) {
    m.notes.push_back(
        {"sum_rounded", "BabelStream refused the sum, but by no more than such a sum rounds."});
  }
  return m;
}

void add_measurement(const BabelStreamOutput& output, const Result& result, Run& run,
                     ParsedRuns& parsed) {
  if (result.kernel == nullptr || result.bytes_per_second <= 0) {
    parsed.skip(result.line, "it has no known kernel or no rate");
    return;
  }
  Measurement m = measurement_for(output, result, result.kernel->benchmark);
  if (m.key.n == 0 || (result.element_bytes != 4 && result.element_bytes != 8)) {
    throw bad_line(result.line,
                   "the size or the precision of BabelStream's arrays is not given. Import its "
                   "whole output, or run it with --csv.");
  }
  parsed.add(run, std::move(m));
}

// Keeps a failed check whose kernel has no row, as when BabelStream stops before its table.
void add_failure_without_row(const BabelStreamOutput& output, const std::vector<Result>& results,
                             Run& run, ParsedRuns& parsed) {
  if (std::ranges::any_of(run.measurements, &Measurement::is_wrong)) return;
  const Result like = results.empty() ? Result{.is_mean = output.is_triad_only,
                                               .n = output.n,
                                               .element_bytes = output.element_bytes}
                                      : results.front();
  Measurement m = measurement_for(output, like, output.has_wrong_arrays ? "triad" : "dot");
  if (m.is_wrong()) parsed.add(run, std::move(m));
}

void add_run(const BabelStreamOutput& output, const std::vector<Result>& results,
             ParsedRuns& parsed) {
  DraftRun draft{.run = {.device = {.model = output.model},
                         .environment = {.cuda_driver = output.cuda_driver}},
                 .gpu_index = output.gpu_index};
  if (!output.version.empty()) draft.run.labels["tool_version"] = output.version;
  if (results.empty()) draft.run.error = hardware_failure_in("BabelStream", output.error);
  Run& run = parsed.add(std::move(draft)).run;
  for (const Result& result : results) add_measurement(output, result, run, parsed);
  add_failure_without_row(output, results, run, parsed);
}

}  // namespace

void read_babelstream(const InputFile& file, ParsedRuns& parsed) {
  for (const BabelStreamOutput& output : babelstream_outputs(file.lines)) {
    std::vector<std::vector<Result>> tables = {text_results(output, parsed)};
    for (const Table& table : find_tables(output.lines, "nelements", is_babelstream_header)) {
      add_csv_results(table, tables.emplace_back(), parsed);
    }
    std::erase_if(tables, [](const auto& results) { return results.empty(); });
    for (const std::vector<Result>& results : tables) add_run(output, results, parsed);
    if (!tables.empty()) continue;
    if (output.has_wrong_arrays || has_wrong_sum(output, output.element_bytes) ||
        hardware_failure_in("BabelStream", output.error)) {
      add_run(output, {}, parsed);
      continue;
    }
    std::string why = output.error.empty() ? "" : fmt::format(" It says {}.", quote(output.error));
    if (output.sum_error) why = " It refused a sum that is only rounded. Pass --silence-errors.";
    parsed.skip(at_line(output.lines.front(), "this output of BabelStream has no results." + why));
  }
}

}  // namespace vecbench::importing
