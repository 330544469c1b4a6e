#include "server/import/nccl_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/import/parsing.h"
#include "server/import/tool_results.h"

namespace vecbench::importing {
namespace nccl_log {
namespace {

using Words = std::span<const std::string_view>;

// Returns the word after the label, or "".
std::string_view word_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return "";
  text = trim(text.substr(at + label.size()));
  return text.substr(0, text.find_first_of(" \t"));
}

// Returns "all_reduce" for a line that mentions "build/all_reduce_perf".
std::string program_in(std::string_view text) {
  const std::size_t end = text.rfind("_perf");
  if (end == std::string_view::npos) return "";
  text = text.substr(0, end);
  return std::string(text.substr(text.find_last_not_of("abcdefghijklmnopqrstuvwxyz_") + 1, 64));
}

bool is_metric(std::string_view cell) { return cell == "N/A" || to_real(cell); }

bool is_crash(std::string_view text) {
  return contains(text, "Test NCCL failure") || contains(text, "Test CUDA failure") ||
         contains(text, "Test timeout");
}

void read_versions(NcclOutput& output, std::string_view text) {
  const std::string_view version = word_after(text, "NCCL version ").substr(0, 32);
  if (leading_number(version)) output.nccl_version = version.substr(0, version.find('+'));
  if (const auto driver = cuda_version_of(word_after(text, "cudaDriverVersion ")))
    output.cuda_driver = driver;
}

// Returns the size of the cell that a host's name was printed right after.
std::size_t size_of_cell(std::string_view joined) {
  for (const std::string_view cell : {"sum", "prod", "max", "min", "avg", "none", "N/A"}) {
    if (joined.starts_with(cell)) return cell.size();
  }
  return std::min(joined.find_first_not_of("-+.0123456789e"), joined.size());
}

// Whether the rate follows from the size and the time, as it does unless columns have shifted.
bool adds_up(const NcclRow& row) {
  const double rate = static_cast<double>(row.bytes) / row.out_of_place.time_us.value_or(0) / 1e3;
  return std::abs(row.out_of_place.algbw.value_or(-1) - rate) < 0.02 + (0.02 * rate);
}

class LogReader {
 public:
  void read(const Line& line) {
    const std::string_view text = unquoted(line.text);
    const std::size_t mark = text.find('#');
    if (mark != std::string_view::npos && read_comment(line, trim(text.substr(mark + 1)))) {
      prefix_words_ = words(text.substr(0, mark)).size();
      return;
    }
    if (contains(text, "_perf")) hint_ = program_in(text);
    if (is_crash(text))
      (outputs_.empty() ? enter(Part::end, line) : outputs_.back()).crashes.push_back(line);
    // What comes after the end belongs to the next output, or to another program.
    if (part_ != Part::end) read_versions(outputs_.back(), text);
    if (!columns_.empty()) read_cells(cells_in(before_message(text)));
  }

  std::vector<NcclOutput> finish() {
    finish_row();
    return std::move(outputs_);
  }

 private:
  // The parts of an output, in their order. One that comes again starts another output.
  enum class Part : std::uint8_t { version, program, settings, ranks, table, end };

  NcclOutput& enter(Part part, const Line& line) {
    finish_row();
    columns_.clear();
    if (outputs_.empty() || part < part_ || (part == part_ && part != Part::ranks))
      outputs_.push_back({.first_line = line, .command_hint = std::exchange(hint_, "")});
    part_ = part;
    return outputs_.back();
  }

  // Returns false for a comment that is not the tool's.
  bool read_comment(const Line& line, std::string_view text) {
    const std::vector<std::string_view> all = words(text);
    if (text.starts_with("nccl-tests version")) {
      const std::uint64_t code = to_count(word_after(text, "nccl-library=")).value_or(0);
      NcclOutput& output = enter(Part::version, line);
      if (code >= 10'000)
        output.nccl_version = fmt::format("{}.{}.{}", code / 10'000, code / 100 % 100, code % 100);
    } else if (text.starts_with("Collective test starting")) {
      enter(Part::program, line).program = program_in(text);
    } else if (text.starts_with("nThread") && contains(text, "maxBytes")) {
      NcclOutput& output = enter(Part::settings, line);
      output.max_bytes = to_count(word_after(text, "maxBytes")).value_or(0);
      output.gpus_per_thread = to_count(word_after(text, "nGpus")).value_or(1);
    } else if (text.starts_with("Rank ") && contains(text, " Pid ")) {
      read_rank(enter(Part::ranks, line), text);
    } else if (text.starts_with("size") && std::ranges::count(all, "busbw") > 0) {
      enter(Part::table, line).counts_wrong = std::ranges::count(all, "#wrong") > 0;
      read_header(all);
    } else if (text.starts_with("Out of bounds values") && part_ == Part::table) {
      enter(Part::end, line).has_failed =
          contains(text, "FAILED") || to_real(word_after(text, ":")) > 0;
    } else {
      return false;
    }
    return true;
  }

  static void read_rank(NcclOutput& output, std::string_view text) {
    ++output.ranks;
    output.groups.emplace(word_after(text, " Group "));
    if (const auto host = word_after(text, " on "); !host.empty()) output.hosts.emplace(host);
    if (const std::size_t at = text.find("] "); at != std::string_view::npos)
      output.models.emplace(trim(text.substr(at + 1, 100)));
  }

  void read_header(Words names) {
    has_root_column_ = std::ranges::count(names, "root") > 0;
    const auto first =
        std::ranges::find_if(names, [](std::string_view name) { return name.ends_with("time"); });
    columns_.assign(first, names.end());
  }

  // A row is printed in three pieces, and "host:12:34 [0] NCCL INFO" may follow any without a
  // space.
  [[nodiscard]] std::string_view before_message(std::string_view text) const {
    const std::string_view before = text.substr(0, text.find("NCCL "));
    if (before.size() == text.size()) return text;
    const std::size_t colon = before.rfind(':', before.rfind(':') - 1);
    if (colon == std::string_view::npos) return before;
    const std::size_t word = before.find_last_of(" \t", colon) + 1;
    const std::string_view joined = before.substr(word, colon - word);
    for (std::size_t at = 0; at < std::min<std::size_t>(joined.size(), 16); ++at) {
      const std::string_view rest = joined.substr(at);
      if (outputs_.back().hosts.contains(rest.substr(0, rest.find('.'))))
        return before.substr(0, word + at);
    }
    return before.substr(0, word + (word == 0 ? 0 : size_of_cell(joined)));
  }

  [[nodiscard]] std::vector<std::string_view> cells_in(std::string_view text) const {
    std::vector<std::string_view> cells;
    std::size_t position = 0;
    for (const std::string_view word : words(text)) {
      // Open MPI may put "[1,0]<stdout>:" before each piece of a row.
      const std::string_view cell = word.substr(0, word.find('['));
      if (position++ >= prefix_words_ && !cell.empty()) cells.push_back(cell);
    }
    return cells;
  }

  void read_cells(Words cells) {
    if (cells.size() >= 3 && to_count(cells[0]) && to_count(cells[1]) && !is_metric(cells[2])) {
      finish_row();
      cells_.assign(cells.begin(), cells.end());
    } else if (!cells_.empty() && !cells.empty() && is_metric(cells.front())) {
      cells_.insert(cells_.end(), cells.begin(), cells.end());
    }
  }

  void finish_row() {
    if (cells_.empty()) return;
    NcclRow row{.bytes = to_count(cells_[0]).value_or(0),
                .count = to_count(cells_[1]).value_or(0),
                .type = std::string(cells_[2].substr(0, 32))};
    Words rest = Words(cells_).subspan(3);
    // Some versions leave the cell of `redop` blank.
    if (!rest.empty() && !is_metric(rest.front())) {
      if (rest.front() != "none") row.op = rest.front().substr(0, 32);
      rest = rest.subspan(1);
    }
    if (has_root_column_ && !rest.empty()) {
      row.has_root = rest.front() != "-1";
      rest = rest.subspan(1);
    }
    if (read_metrics(row, rest)) outputs_.back().rows.push_back(std::move(row));
    cells_.clear();
  }

  // Returns whether the row is usable. One that is cut short must reach its first check.
  bool read_metrics(NcclRow& row, Words cells) {
    int halves = 0;
    bool has_check = false;
    for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
      const std::string_view name = columns_[i];
      halves += name.ends_with("time") ? 1 : 0;
      NcclHalf& half = halves == 1 ? row.out_of_place : row.in_place;
      if (name == "time") half.time_us = to_real(cells[i]);
      if (name == "algbw") half.algbw = to_real(cells[i]);
      if (name == "busbw") half.busbw = to_real(cells[i]);
      if (name == "#wrong" || name == "error") {
        half.check = to_real(cells[i]);
        has_check = true;
      }
      if (name == "timestamp" && !outputs_.back().started_at)
        outputs_.back().started_at = printed_time(join(cells.subspan(i), " "));
    }
    return has_check && (cells.size() >= columns_.size() || adds_up(row));
  }

  std::vector<NcclOutput> outputs_;
  Part part_ = Part::end;
  std::string hint_;
  std::size_t prefix_words_ = 0;  // What a launcher or a CI system puts before each line.
  bool has_root_column_ = false;
  std::vector<std::string_view> columns_;  // From the first time on. It is empty outside a table.
  std::vector<std::string_view> cells_;    // The row that is being read.
};

}  // namespace
}  // namespace nccl_log

std::vector<NcclOutput> find_nccl_outputs(Lines lines) {
  nccl_log::LogReader reader;
  for (const Line& line : lines) reader.read(line);
  return reader.finish();
}

}  // namespace vecbench::importing
