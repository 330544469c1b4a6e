#include "server/import/command_output.h"

#include <fmt/core.h>

#include "schema/codec/posted_runs.h"
#include "server/import/input_file.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

namespace vecbench {
namespace {

constexpr std::size_t kMostWrongResultsKept = 100;

// Returns the text after each key "measurements", as far as the next. Nothing before the key is
// looked at, so neither a logger's prefix nor a line that only looks like JSON can hide a list.
std::vector<std::string_view> texts_of_lists(std::string_view text) {
  constexpr std::string_view kKey = R"("measurements")";
  std::vector<std::string_view> lists;
  for (auto at = text.find(kKey); at != std::string_view::npos; at = text.find(kKey, at + 1)) {
    std::string_view rest = trim(text.substr(at + kKey.size()));
    if (!rest.empty() && !rest.starts_with(':')) continue;
    if (!rest.empty()) rest = trim(rest.substr(1));
    if (!rest.empty() && rest.front() >= '0' && rest.front() <= '9') continue;  // It is a count.
    if (!lists.empty())
      lists.back() =
          lists.back().substr(0, static_cast<std::size_t>(&text[at] - lists.back().data()));
    lists.push_back(rest);
  }
  return lists;
}

// Counts the lists that belong to whole runs, which have a device and are left to the importers.
std::size_t count_whole_runs(std::string_view output) {
  std::size_t count = 0;
  for (const Json& document : importing::InputFile(output, std::nullopt).documents) {
    const std::string text = document.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (importing::contains(text, R"("device":{)")) count += texts_of_lists(text).size();
  }
  return count;
}

bool is_listed_as_wrong(const Json& measurement) {
  return importing::json_at(measurement, "verified") == false ||
         importing::json_at(measurement, "mismatch").is_object();
}

// A wrong result often comes with a figure of 0, which must not cost it its verdict.
void drop_impossible_figure(Json& wrong) {
  const auto is_positive = [](const Json& value) { return value.is_number() && value > 0; };
  for (const char* name : {"value", "gb_per_s"}) {
    if (wrong.contains(name) && !is_positive(wrong.at(name))) wrong[name] = nullptr;
  }
  if (!is_positive(importing::json_at(importing::json_at(wrong, "time_ms"), "median")))
    wrong.erase("time_ms");
}

// Appends the list at the start of the text to `all`. It may do so and still throw.
void append_list(std::string_view text, Json& all) {
  if (!text.starts_with('[')) throw invalid("measurements", "must be a list.");
  std::size_t depth = 0;
  const auto end = importing::json_end(text, depth);
  if (!end) throw invalid("measurements", "is a list that never ends.");
  const std::string json = importing::with_null_for_nan(text.substr(0, *end));
  bool lacks_figure = false;
  for (Json& each : parse_document(json, "Print each list as JSON.")) {
    if (is_listed_as_wrong(each)) {
      drop_impossible_figure(each);
    } else if (!importing::json_at(each, "value").is_number() &&
               !importing::json_at(each, "gb_per_s").is_number()) {
      lacks_figure = true;
    }
    all.push_back(std::move(each));
  }
  if (lacks_figure && json != text.substr(0, *end))
    throw invalid("measurements", "has a figure that is NaN or infinite.");
}

// Only the figures are taken, and placeholders get them through validation.
Run run_of_list(const Json& measurements, const Device& subject) {
  const Json document = {{"id", "unnamed"},
                         {"started_at", format_time(now())},
                         {"device", {{"id", subject.id}, {"kind", "node"}}},
                         {"measurements", measurements}};
  try {
    return read_run(document, "", DeviceNames::optional);
  } catch (const Problem& problem) {
    throw Problem(problem.kind(),
                  importing::replace_all(problem.what(), " The run is unnamed.", ""));
  }
}

// Returns a run with those wrong results of the list that can be read.
Run run_of_wrong_results(const Json& measurements, const Device& subject) {
  Run run{.device = subject};
  std::size_t tried = 0;
  for (const Json& each : measurements) {
    if (!is_listed_as_wrong(each) || ++tried > kMostWrongResultsKept) continue;
    try {
      run.measurements.push_back(run_of_list(Json::array({each}), subject).measurements.front());
    } catch (const Problem&) {
      continue;  // The job fails for this one anyway.
    }
  }
  return run;
}

}  // namespace

CommandOutput read_command_output(std::string_view output, const ImportOptions& options,
                                  const Device& subject) {
  const std::string text = importing::plain_text(output);
  const std::vector<std::string_view> lists = texts_of_lists(text);
  const std::size_t whole_runs = lists.empty() ? 0 : count_whole_runs(output);
  if (lists.size() <= whole_runs) return {import_runs(output, options)};

  CommandOutput result;
  if (whole_runs > 0) result.problem = "It has both lists and whole runs. Print only one kind.";
  Json measurements = Json::array();
  for (std::size_t i = 0; i < lists.size(); ++i) {
    try {
      append_list(lists[i], measurements);
    } catch (const Problem& problem) {
      if (!result.problem) result.problem = fmt::format("List {}: {}", i + 1, problem.what());
    }
  }
  try {
    if (!result.problem) result.imported.runs = {run_of_list(measurements, subject)};
  } catch (const Problem& problem) {
    result.problem = problem.what();
  }
  if (result.problem) result.imported.runs = {run_of_wrong_results(measurements, subject)};
  return result;
}

}  // namespace vecbench
