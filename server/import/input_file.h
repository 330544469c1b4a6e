#pragma once

#include <nlohmann/json.hpp>

#include <deque>
#include <optional>
#include <span>

#include "schema/codec/json_parser.h"
#include "schema/util/problem.h"
#include "schema/util/time.h"

namespace vecbench::importing {

// A line of a file, with its number for error messages.
struct Line {
  std::string_view text;
  std::size_t number = 0;
  bool has_newline = true;  // If false, the file may be truncated in this line.
};
using Lines = std::span<const Line>;

// Both make the message "Line 12: <complaint>".
std::string at_line(const Line& line, std::string_view complaint);
Problem bad_line(const Line& line, std::string_view complaint);

// These return a JSON value or an object's field as trimmed text, or "" if it is null or missing.
std::string text_of(const Json& json);
std::string text_at(const Json& object, const char* name);

// Follows the brackets of a JSON document through one line, without validating it. If the
// document ends in the line, returns the position after its end.
std::optional<std::size_t> json_end(std::string_view line, std::size_t& depth);

// Python and Google Benchmark write NaN and Infinity, which JSON does not have.
std::string with_null_for_nan(std::string_view json);

// Returns the text of a file as InputFile sees it, before it is split.
std::string plain_text(std::string_view bytes);

// A file, split into JSON documents and the lines of text around them. The text is UTF-8, without
// blank lines, colour codes or the task labels of launchers such as `srun -l`.
class InputFile {
 public:
  InputFile(std::string_view bytes, std::optional<Timestamp> time);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  std::vector<Line> lines;
  std::vector<Json> documents;
  std::optional<std::string> bad_json;  // The message for the first JSON that could not be read.
  std::optional<Timestamp> started_at;  // When the user says that the benchmark ran.

 private:
  void add_line(Line line);

  std::string text_;
  std::deque<std::string> respaced_;  // Holds the lines whose no-break spaces were replaced.
};

}  // namespace vecbench::importing
