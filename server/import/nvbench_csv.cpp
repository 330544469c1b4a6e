#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "server/import/number_parser.h"
#include "server/import/nvbench.h"
#include "server/import/parsing.h"

// Imports nvbench's CSV, which has a row for each state of its JSON, with fewer figures.
namespace vecbench::importing {
namespace {

// A column of figures, and the tag of the same figure in the JSON.
struct NvbenchColumn {
  const char* tag;
  Column column;
};

bool is_nvbench_header(const Table& table) {
  return table.find({"Benchmark"}) && table.find({"Device"}) && table.find({"Device Name"}) &&
         table.find({"Skipped"});
}

// pandas writes a whole number as 7.0 if its column has empty cells.
std::string_view without_point_zero(std::string_view cell) {
  const std::string_view digits = cell.substr(0, cell.size() - 2);
  return cell.ends_with(".0") && all_digits(digits) ? digits : cell;
}

std::optional<std::uint64_t> nvbench_device_of(const Table& table, const Row& row) {
  return to_count(without_point_zero(row[table.find({"Device"})]));
}

std::vector<NvbenchColumn> nvbench_figure_columns(const Table& table) {
  const Column time = table.find({"GPU Time (sec)"});
  // Two columns are named Noise. The GPU's follows its time.
  const std::size_t next = time.value_or(table.slugs.size()) + 1;
  const bool has_noise = next < table.slugs.size() && table.slugs[next] == "noise";
  return {{"nv/cold/time/gpu/mean", time},
          {"nv/cold/time/gpu/stdev/relative", has_noise ? Column(next) : std::nullopt},
          {"nv/cold/bw/item_rate", table.find({"Elem/s (elem/sec)"})},
          {"nv/cold/bw/global/bytes_per_second", table.find({"GlobalMem BW (bytes/sec)"})},
          {"nv/cold/bw/global/utilization", table.find({"BWUtil", "BWPeak"})}};
}

// Columns are in the order in which nvbench met them. So the first benchmark's axes come before
// Skipped, and those that only later benchmarks have are among the figures.
std::vector<std::size_t> nvbench_axis_columns(const Table& table, const std::vector<Row>& rows) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"benchmark", "device", "devicename", "skipped", "samples", "noise", "bwutil", "bwpeak"});
  const Column skipped = table.find({"Skipped"});
  const Column benchmark = table.find({"Benchmark"});
  std::vector<bool> is_in_first(table.slugs.size());
  for (const Row& row : rows) {
    if (row[benchmark] != rows.front()[benchmark]) break;
    for (std::size_t i = 0; i < std::min(row.cells.size(), is_in_first.size()); ++i)
      is_in_first[i] = is_in_first[i] || !row.cells[i].empty();
  }
  std::vector<std::size_t> axes;
  for (std::size_t i = 0; i < table.slugs.size(); ++i) {
    // A figure's name ends in its unit, and a pow2 column repeats the axis after it.
    if (table.slugs[i].empty() || table.header.cells[i].ends_with(')') ||
        table.slugs[i].ends_with("pow2") || find_name(table.slugs[i], kOthers))
      continue;
    if (i < skipped || !is_in_first[i]) axes.push_back(i);
  }
  return axes;
}

std::vector<Row> nvbench_rows(const Table& table, ParsedRuns& parsed) {
  std::vector<Row> rows;
  for (const Row& row : table.rows) {
    const std::string skipped = lower(row[table.find({"Skipped"})]);
    if (skipped != "yes" && skipped != "no") {
      if (!nvbench_device_of(table, row)) continue;
      // nvbench quotes nothing, so a comma in an axis' value shifts the row.
      parsed.skip(row.line, "it is cut short, or one of its values holds a comma");
    } else if (!row.line.has_newline && row.cells.size() < table.slugs.size()) {
      parsed.skip(row.line, "it is cut short");
    } else {
      table.check_width(row);
      rows.push_back(row);
    }
  }
  return rows;
}

class NvbenchTable {
 public:
  NvbenchTable(const Table& table, const std::vector<Row>& rows)
      : table_(table),
        figures_(nvbench_figure_columns(table)),
        axes_(nvbench_axis_columns(table, rows)),
        numbers_(table, columns_of(figures_)) {}

  [[nodiscard]] Json state_of(const Row& row) const {
    Json state = {{"name", fmt::format("Line {}", row.line.number)},
                  {"is_skipped", lower(row[table_.find({"Skipped"})]) == "yes"}};
    if (const auto device = nvbench_device_of(table_, row)) state["device"] = *device;
    for (const std::size_t axis : axes_) {
      if (axis >= row.cells.size()) break;
      if (row[axis].empty()) continue;
      state["axis_values"].push_back(
          Json{{"name", table_.header.cells[axis]}, {"value", axis_value(row, axis)}});
    }
    for (const auto& [tag, column] : figures_) {
      const auto value = numbers_.real(row, column);
      if (!value) continue;
      const Json datum = {{"name", "value"}, {"value", *value}};
      state["summaries"].push_back(Json{{"tag", tag}, {"data", Json::array({datum})}});
    }
    return state;
  }

 private:
  static std::vector<Column> columns_of(const std::vector<NvbenchColumn>& figures) {
    std::vector<Column> columns(figures.size());
    std::ranges::transform(figures, columns.begin(), &NvbenchColumn::column);
    return columns;
  }

  // A spreadsheet may have rounded a size or grouped its digits, which would start another series.
  [[nodiscard]] std::string axis_value(const Row& row, std::size_t axis) const {
    const std::string_view text = without_point_zero(row[axis]);
    const bool is_size = is_number(text) && (contains(text, "E+") || !to_real(text)) &&
                         text.size() > std::string_view("0,125").size();
    return is_size ? std::to_string(numbers_.count(row, axis).value_or(0)) : std::string(text);
  }

  const Table& table_;
  std::vector<NvbenchColumn> figures_;
  std::vector<std::size_t> axes_;
  NumberParser numbers_;
};

}  // namespace

void read_nvbench_csv(const InputFile& file, ParsedRuns& parsed) {
  for (const Table& table : find_tables(file.lines, "devicename", is_nvbench_header)) {
    const std::vector<Row> rows = nvbench_rows(table, parsed);
    const NvbenchTable states(table, rows);
    std::map<std::uint64_t, std::string> models;
    Json document = {{"benchmarks", Json::array()}, {"devices", Json::array()}};
    for (const Row& row : rows) {
      if (const auto device = nvbench_device_of(table, row))
        models.try_emplace(*device, row[table.find({"Device Name"})]);
      document["benchmarks"].push_back(Json{{"name", std::string(row[table.find({"Benchmark"})])},
                                            {"states", Json::array({states.state_of(row)})}});
    }
    for (const auto& [id, model] : models)
      document["devices"].push_back(Json{{"id", id}, {"name", model}});
    read_nvbench_document(document, parsed);
  }
}

}  // namespace vecbench::importing
