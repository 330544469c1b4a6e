#include "server/import/input_file.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>

#include "schema/util/encoding.h"
#include "schema/util/ids.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

constexpr auto kNotFound = std::string_view::npos;

std::string without_control_codes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\x1B' && text.substr(at + 1).starts_with('[')) {
      at = std::min(text.find_first_not_of("0123456789;?", at + 2), text.size());
    } else if (text[at] != '\0') {
      plain += text[at];
    }
  }
  return plain;
}

// Lines, cells, words and JSON values each take far more memory than their text.
void check_size(std::string_view text) {
  constexpr std::size_t kMaxLines = 1'000'000;
  std::size_t lines = 0;
  std::size_t pieces = 0;
  char before = ' ';
  for (const char c : text) {
    lines += c == '\r' || (c == '\n' && before != '\r') ? 1 : 0;
    const bool ends_word = (c == ' ' || c == '\xC2') && before != ' ';
    pieces += ends_word || std::string_view(",;|\t[{").find(c) != kNotFound ? 1 : 0;
    before = c;
  }
  if (lines <= kMaxLines && pieces <= kMaxValues) return;
  throw Problem(ProblemKind::too_large,
                fmt::format("The file has more than {} lines or {} values. Import it in parts.",
                            kMaxLines, kMaxValues));
}

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    // Each of several files that were concatenated may start with a byte order mark.
    if (utf8::starts_with_bom(text)) text.remove_prefix(sizeof(utf8::bom));
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (!trim(line).empty()) lines.push_back({line, number, !text.empty()});
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

// A line's task, and the line without the label that names it.
struct TaskLine {
  std::string_view task;
  Line line;
};

// Finds the label that a launcher puts before each line: "3: " from srun -l, "gpu07: " from pdsh,
// "[3] " from MPICH or "[1,3]<stdout>:" from Open MPI. Without one, the task is empty.
TaskLine split_label(Line line) {
  const std::string_view text =
      line.text.substr(std::min(line.text.find_first_not_of(' '), line.text.size()));
  std::string_view label = text.substr(0, text.substr(0, 80).find(' '));
  std::string_view task = label.substr(0, label.size() - 1);
  if (const std::size_t at = label.find("]<std"); at != kNotFound && contains(label, ">:")) {
    label = label.substr(0, label.find(">:") + 2);
    task = label.substr(0, at);
  } else if (label.starts_with('[') && label.ends_with(']')) {
    if (!all_digits(task.substr(1))) return {"", line};
  } else if (!label.ends_with(':') || !is_id(task) || contains(task, ":") ||
             task.find_first_of("0123456789") == kNotFound) {
    return {"", line};
  }
  line.text = text.substr(label.size());
  if (line.text.starts_with(' ')) line.text.remove_prefix(1);
  return {task, line};
}

// Removes a launcher's labels, and undoes its interleaving of the tasks' lines.
void separate_tasks(std::vector<Line>& lines) {
  std::vector<TaskLine> tasks;
  std::size_t labelled = 0;
  TaskLine last;
  for (const Line& line : lines) {
    TaskLine split = split_label(line);
    // A progress line that follows a carriage return gets no label of its own.
    const char* const last_end = last.line.text.data() + last.line.text.size();
    if (split.task.empty() && !last.task.empty() && *last_end == '\r' &&
        line.text.data() == last_end + 1)
      split.task = last.task;
    labelled += split.task.empty() ? 0 : 1;
    last = split;
    if (!trim(split.line.text).empty()) tasks.push_back(split);
  }
  if (2 * labelled <= lines.size()) return;
  std::ranges::sort(tasks, [](const TaskLine& a, const TaskLine& b) {
    return a.task == b.task ? a.line.number < b.line.number
                            : std::pair(a.task.size(), a.task) < std::pair(b.task.size(), b.task);
  });
  lines.clear();
  for (const TaskLine& each : tasks) lines.push_back(each.line);
}

bool starts_json(Lines lines) {
  const std::string_view text = trim(lines.front().text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view next =
      trim(text.size() == 1 && lines.size() > 1 ? lines[1].text : text.substr(1));
  return next.starts_with(text.front() == '{' ? '"' : '{');
}

Json parse_tool_json(const std::string& json) {
  constexpr std::string_view kAdvice = "Import it as it was written.";
  // A run of our own is held to the rules of POST /runs.
  if (contains(json, "\"measurements\"")) return parse_document(json, kAdvice);
  const std::string text = with_null_for_nan(json);
  // SuperBench's one flat object has more fields than the body of a request may have.
  const bool is_flat =
      trim(text).starts_with('{') && std::ranges::count(text, '{') == 1 && !contains(text, "[");
  return is_flat && Json::accept(text) ? parse_own_json(text) : parse_document(text, kAdvice);
}

}  // namespace

std::optional<std::size_t> json_end(std::string_view line, std::size_t& depth) {
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++at;
    if (in_string) continue;
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == 0) return at + 1;
  }
  return std::nullopt;
}

std::string with_null_for_nan(std::string_view json) {
  std::string result;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size();) {
    const std::size_t end = in_string ? at : json.find_first_not_of("-NaInfityn", at);
    const std::string word = lower(json.substr(at, std::min(end, json.size()) - at));
    if (word.ends_with("nan") || word.ends_with("inf") || word.ends_with("infinity")) {
      result += "null";
      at += word.size();
      continue;
    }
    if (json[at] == '"') in_string = !in_string;
    const std::size_t size = std::max<std::size_t>(word.size(), json[at] == '\\' ? 2 : 1);
    result += json.substr(at, size);
    at += size;
  }
  return result;
}

std::string plain_text(std::string_view bytes) {
  const std::string text = without_control_codes(to_utf8(bytes));
  check_size(text);
  std::vector<Line> lines = split_lines(text);
  separate_tasks(lines);
  std::string plain;
  for (const Line& line : lines) plain.append(line.text).append("\n");
  return plain;
}

std::string at_line(const Line& line, std::string_view complaint) {
  return fmt::format("Line {}: {}", line.number, complaint);
}

Problem bad_line(const Line& line, std::string_view complaint) {
  return {ProblemKind::invalid, at_line(line, complaint)};
}

std::string text_of(const Json& json) {
  if (json.is_null()) return "";
  return json.is_string() ? std::string(trim(json.get<std::string>())) : json.dump();
}

std::string text_at(const Json& object, const char* name) {
  return object.contains(name) ? text_of(object.at(name)) : "";
}

InputFile::InputFile(std::string_view bytes, std::optional<Timestamp> time)
    : started_at(time), text_(without_control_codes(to_utf8(bytes))) {
  check_size(text_);
  std::vector<Line> all = split_lines(text_);
  separate_tasks(all);
  for (std::span<Line> rest(all); !rest.empty();) {
    if (!starts_json(rest)) {
      add_line(rest.front());
      rest = rest.subspan(1);
      continue;
    }
    std::size_t depth = 0;
    std::string json;
    std::optional<std::size_t> end;
    std::size_t taken = 0;
    for (; !end && taken < rest.size(); ++taken) {
      end = json_end(rest[taken].text, depth);
      json.append(rest[taken].text.substr(0, end.value_or(kNotFound))).append("\n");
    }
    if (!end) {
      bad_json =
          at_line(rest.front(), "the JSON that starts here never ends. Import the whole file.");
      for (const Line& line : rest) add_line(line);
      break;
    }
    try {
      documents.push_back(parse_tool_json(json));
    } catch (const Problem& problem) {
      const std::string cause = problem.what();
      bad_json = bad_json.value_or(
          at_line(rest.front(), "the JSON that starts here cannot be read. " + cause));
    }
    rest = rest.subspan(taken - 1);
    rest.front().text.remove_prefix(*end);
  }
}

void InputFile::add_line(Line line) {
  if (trim(line.text).empty()) return;
  // Text that was copied from a web page has no-break spaces.
  if (contains(line.text, "\u00A0"))
    line.text = respaced_.emplace_back(replace_all(line.text, "\u00A0", " "));
  lines.push_back(line);
}

}  // namespace vecbench::importing
