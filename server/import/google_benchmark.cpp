#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "schema/util/quantile.h"
#include "server/import/number_parser.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

// Imports the JSON and the CSV of Google Benchmark: each benchmark's rate, or else its real time.
namespace vecbench::importing {
namespace google_benchmark {
namespace {

constexpr std::size_t kLongestName = 256;

struct Result {
  std::string name;
  std::optional<std::string> base;  // These two are known if the row says what kind it is.
  std::string aggregate;
  std::optional<double> bytes_per_second;
  std::optional<double> real_time;
  std::string time_unit;
  std::optional<std::string> why_none;
};

// A benchmark's figures, by the name of their aggregate. Its repetitions are under "".
struct Figures {
  std::map<std::string, std::vector<double>> rates;
  std::map<std::string, std::vector<double>> times;
};

std::optional<double> median_of(const std::map<std::string, std::vector<double>>& figures) {
  for (const char* aggregate : {"median", "", "mean"}) {
    if (const auto found = figures.find(aggregate); found != figures.end())
      return round_off(median(found->second));
  }
  return std::nullopt;
}

std::optional<double> milliseconds_in(const std::string& unit) {
  static const std::map<std::string, double> kUnits = {
      {"", 1e-6}, {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

// In old files and in the CSV, only a suffix marks an aggregate. A benchmark's own name may end in
// _mean too, but has no _stddev beside it.
void mark_aggregates(std::vector<Result>& results) {
  std::set<std::string> names;
  for (const Result& result : results) names.insert(result.name);
  for (Result& result : results) {
    const std::size_t at = result.name.rfind('_');
    if (result.base || at == std::string::npos || names.contains(result.name + "_stddev")) continue;
    const std::string base = result.name.substr(0, at);
    if (!names.contains(base + "_stddev") && !names.contains(base + "_BigO")) continue;
    result.base = base;
    result.aggregate = result.name.substr(at + 1);
  }
}

void add_figure(const std::string& name, const Figures& figures, Run& run, ParsedRuns& parsed) {
  const std::size_t slash = std::min(name.find('/', 1), name.size());
  Measurement m{.key = {.benchmark = name.substr(0, slash),
                        .variant = name.substr(std::min(slash + 1, name.size()))},
                .value = median_of(figures.rates),
                .traits = kProgramTraits};
  if (const auto time = median_of(figures.times); time && !m.value)
    m.set_latency(Milliseconds(*time));
  if (!m.value) return;  // A fit of the complexity has no figure of its own.
  if (name.empty() || slash > kLongestName || m.key.variant.size() > kLongestName) {
    parsed.skip(fmt::format("{} was left out, since its name is empty or too long.", quote(name)));
    return;
  }
  parsed.add(run, std::move(m));
}

void add_results(std::vector<Result> results, DraftRun draft, ParsedRuns& parsed) {
  mark_aggregates(results);
  std::vector<std::string> order;
  std::map<std::string, Figures> benchmarks;
  for (const Result& result : results) {
    const double time =
        result.real_time.value_or(0) * milliseconds_in(result.time_unit).value_or(0);
    const double rate = result.bytes_per_second.value_or(0) / 1e9;
    if (result.why_none || (time <= 0 && rate <= 0 && result.aggregate.empty())) {
      parsed.skip(fmt::format("{} has no figure: {}.", quote(result.name),
                              quote(result.why_none.value_or("its time is not a number"))));
      continue;
    }
    const auto [entry, is_new] = benchmarks.try_emplace(result.base.value_or(result.name));
    if (is_new) order.push_back(entry->first);
    if (rate > 0) entry->second.rates[result.aggregate].push_back(rate);
    if (time > 0) entry->second.times[result.aggregate].push_back(time);
  }
  if (results.empty()) parsed.skip("Google Benchmark ran no benchmark.");
  Run& run = parsed.add(std::move(draft)).run;
  for (const std::string& name : order) add_figure(name, benchmarks[name], run, parsed);
}

Result result_in(const Json& row) {
  Result result{.name = text_at(row, "name"),
                .aggregate = text_at(row, "aggregate_name"),
                .bytes_per_second = to_real(text_at(row, "bytes_per_second")),
                .real_time = to_real(text_at(row, "real_time")),
                .time_unit = text_at(row, "time_unit")};
  if (text_at(row, "run_type") == "iteration") result.base = result.name;
  if (!result.aggregate.empty() && row.contains("run_name")) result.base = text_at(row, "run_name");
  if (json_at(row, "error_occurred") == true) result.why_none = text_at(row, "error_message");
  if (json_at(row, "skipped") == true) result.why_none = text_at(row, "skip_message");
  return result;
}

void read_document(const Json& document, ParsedRuns& parsed) {
  const Json& context = json_at(document, "context");
  const std::string date = text_at(context, "date");
  const auto time = printed_time(date);
  DraftRun draft{.run = {.started_at = time.value_or(Timestamp()),
                         .device = {.host = text_at(context, "host_name")}},
                 .has_time = time.has_value(),
                 .lacks_zone = !contains(date, "T")};
  std::vector<Result> results;
  for (const Json& row : json_at(document, "benchmarks")) results.push_back(result_in(row));
  add_results(std::move(results), std::move(draft), parsed);
}

bool is_csv_header(const Table& table) {
  return table.find({"name"}) && table.find({"real_time"}) && table.find({"time_unit"});
}

void read_table(const Table& table, ParsedRuns& parsed) {
  const Column time = table.find({"real_time"});
  const Column rate = table.find({"bytes_per_second"});
  const NumberParser numbers(table, {time, rate, table.find({"cpu_time"})});
  std::vector<Result> results;
  for (const Row& row : table.rows) {
    Result result{.name = std::string(row[table.find({"name"})]),
                  .time_unit = std::string(row[table.find({"time_unit"})])};
    if (lower(row[table.find({"error_occurred"})]) == "true") {
      result.why_none = row[table.find({"error_message"})];
    } else if (result.time_unit.empty() ||
               (!row.line.has_newline && row.cells.size() < table.slugs.size())) {
      continue;  // It is a message or a total, or the file ends in it.
    } else {
      table.check_width(row);
      result.real_time = numbers.real(row, time);
      result.bytes_per_second = numbers.real(row, rate);
    }
    results.push_back(std::move(result));
  }
  add_results(std::move(results), {}, parsed);
}

bool is_console_header(const Line& line) {
  return trim(line.text).starts_with("Benchmark ") &&
         slug(line.text).starts_with("benchmarktime") && contains(line.text, " Iterations");
}

}  // namespace
}  // namespace google_benchmark

void read_google_benchmark(const InputFile& file, ParsedRuns& parsed) {
  for (const Json& document : file.documents) {
    if (document.contains("benchmarks") && document.contains("context"))
      google_benchmark::read_document(document, parsed);
  }
  for (const Table& table : find_tables(file.lines, "realtime", google_benchmark::is_csv_header))
    google_benchmark::read_table(table, parsed);
  const auto header = std::ranges::find_if(file.lines, google_benchmark::is_console_header);
  if (parsed.drafts.empty() && header != file.lines.end()) {
    parsed.skip(*header,
                "the console's table rounds its figures. Run the program with "
                "--benchmark_format=json");
  }
}

}  // namespace vecbench::importing
