#include "schema/codec/csv.h"
#include "schema/util/numbers.h"
#include "server/cli/commands.h"
#include "server/cli/list_filters.h"
#include "server/cli/table.h"

namespace vecbench::cli {
namespace {

constexpr std::size_t kRunsInTable = 1000;
constexpr std::size_t kBenchmarksWidth = 40;

std::string outcome_of(const Run& run) {
  std::vector<std::string_view> words;
  if (std::ranges::any_of(run.measurements, &Measurement::is_wrong)) {
    words.emplace_back("wrong");
  } else if (run.error) {
    words.push_back(name_of(run.error->code));
  }
  if (run.contended == true) words.emplace_back("contended");
  if (run.excluded) words.emplace_back("excluded");
  return join(words, ", ");
}

// The figure is that of the run's first measurement, among the `wanted` benchmarks if there are
// any.
std::vector<Cell> run_row(const Run& run, const std::vector<std::string>& wanted) {
  std::vector<std::string> benchmarks;
  const Measurement* shown = nullptr;
  const auto is_wanted = [&](const Measurement& m) {
    return std::ranges::count(wanted, lower(m.key.benchmark), lower) > 0;
  };
  // A run may have been found by the name of its command instead.
  const bool shows_all = std::ranges::none_of(run.measurements, is_wanted);
  for (const Measurement& each : run.measurements) {
    const std::string& name = each.key.benchmark;
    if (!shows_all && !is_wanted(each)) continue;
    if (shown == nullptr) shown = &each;
    if (std::ranges::count(benchmarks, name) == 0) benchmarks.push_back(name);
  }
  return {{"started", format_time_to_second(run.started_at), kLeft},
          {"run", run.id, kLeft},
          {"host", run.device.host, kLeft},
          {"device", run.device.id, kLeft},
          {"suite", cell_text(run.suite), kLeft},
          {"benchmarks", clipped(join(benchmarks, ","), kBenchmarksWidth), kLeft},
          {"figure", shown != nullptr ? figure_text(shown->value) : ""},
          {"unit", shown != nullptr ? shown->key.unit : "", kLeft},
          {"note", outcome_of(run), kLeft}};
}

// Prints JSON and CSV page by page, so that a fleet's runs need not fit in memory.
class RunPrinter {
 public:
  RunPrinter(Format format, std::vector<std::string> benchmarks)
      : format_(format), benchmarks_(std::move(benchmarks)) {}

  void add(const std::vector<Run>& runs) {
    if (format_ == Format::csv) {
      const std::string text = to_csv(runs);
      print_result(std::string_view(text).substr(has_begun_ ? text.find('\n') + 1 : 0));
    }
    if (format_ == Format::json && !has_begun_) print_result(R"({"items": [)");
    has_begun_ = true;
    for (const Run& run : runs) {
      if (format_ == Format::json) print_result(std::exchange(separator_, ",\n") + to_json(run));
      if (format_ == Format::table) rows_.push_back(run_row(run, benchmarks_));
    }
  }

  void finish(const std::optional<std::string>& next) const {
    if (format_ == Format::json)
      print_result(fmt::format("\n], \"next\": {}}}\n", next ? to_json(*next) : "null"));
    if (format_ != Format::table) return;
    print_result(format_table(rows_));
    if (rows_.empty()) print_message("There are no such runs.");
    if (next) print_message("These are the newest {} runs. --limit shows more.", rows_.size());
  }

 private:
  Format format_;
  std::vector<std::string> benchmarks_;
  bool has_begun_ = false;
  const char* separator_ = "\n";
  Rows rows_;
};

}  // namespace

int runs_command(const Invocation& args) {
  const Format format = output_format(args);
  std::size_t left = args.parse("limit", parse_count, 1, INT64_MAX)
                         .value_or(format == Format::table ? kRunsInTable : SIZE_MAX);
  http::Pairs filters = list_filters(args);
  add_time_range(args, filters);
  for (const std::string& tool : args.list("tool")) filters.emplace_back("tool", tool);
  const auto client = connect(args);
  if (const auto name = args.text("device"))
    filters.emplace_back("device", existing_device_id(*client, *name));
  require_known_hosts(*client, args.list("host"));

  RunPrinter printer(format, args.list("benchmark"));
  std::optional<std::string> cursor = "";
  while (cursor && left > 0) {
    http::Pairs query = filters;
    query.emplace_back("limit", std::to_string(std::min(left, http::kMaxLimit)));
    query.emplace_back("cursor", *cursor);
    auto page = client->get<Page<Run>>("/api/v1/runs", query);
    printer.add(page.items);
    left -= std::min(left, page.items.size());
    cursor = std::move(page.next);
  }
  printer.finish(cursor);
  return 0;
}

}  // namespace vecbench::cli
