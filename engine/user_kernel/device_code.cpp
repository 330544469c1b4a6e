#include "engine/user_kernel/device_code.h"

#include <algorithm>

#include "schema/util/text.h"

namespace vecbench {
namespace {

// Returns the length of the comment, literal or preprocessor line that starts the text, or else 0.
std::size_t opaque_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  const bool is_line = text.starts_with("//") || text.starts_with('#');
  if (!is_line && !text.starts_with('"') && !text.starts_with('\'')) return 0;
  std::size_t at = 1;
  while (at < text.size() && text[at] != '\n' && (is_line || text[at] != text.front()))
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

// `head` is a declaration up to its first brace or semicolon.
bool is_host_function(std::string_view head) {
  const auto has = [&](std::string_view word) { return head.find(word) != std::string_view::npos; };
  return head.find('(') < head.find('=') && !has("__global__") && !has("__device__") &&
         !has("struct") && !has("constexpr");
}

void blank(std::string& text, std::size_t from, std::size_t to) {
  for (std::size_t i = from; i < to; ++i) {
    if (text[i] != '\n') text[i] = ' ';
  }
}

}  // namespace

std::string without_host_code(std::string_view source) {
  std::string result(source);
  std::string head;
  std::size_t start = 0;  // Where the present top-level declaration begins.
  int depth = 0;
  for (std::size_t at = 0; at < source.size();) {
    if (const std::size_t length = opaque_length(source.substr(at)); length > 0) {
      if (source[at] == '#' && trim(source.substr(at + 1, length - 1)).starts_with("include"))
        blank(result, at, at + length);
      at += length;
      if (trim(head).empty()) start = at;
      continue;
    }
    const char c = source[at++];
    if (depth == 0) head += c;
    if (c == '{') ++depth;
    if (c == '}') --depth;
    if (depth != 0 || (c != '}' && c != ';')) continue;
    if (is_host_function(head)) blank(result, start, at);
    head.clear();
    start = at;
  }
  return result;
}

}  // namespace vecbench
