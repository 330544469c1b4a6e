#include "schema/util/text.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "schema/util/normalized_name.h"
#include "schema/util/problem.h"

namespace vecbench {
namespace {

constexpr std::size_t kMaxQuoteLength = 80;

// Insertions, deletions, substitutions and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::optional<std::string_view> nearest(std::string_view typed,
                                        std::span<const std::string_view> choices) {
  const std::string key = normalized_name(typed.substr(0, kMaxQuoteLength));
  std::optional<std::string_view> best;
  std::size_t best_distance = std::max<std::size_t>(1, key.size() / 3) + 1;
  for (const std::string_view choice : choices) {
    const std::size_t distance = edit_distance(key, choice);
    if (distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  if (best || key.size() < 3) return best;
  const auto longer = std::ranges::find_if(
      choices, [&](std::string_view choice) { return choice.starts_with(key); });
  return longer == choices.end() ? std::nullopt : std::optional(*longer);
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return result;
}

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view trim(std::string_view text) {
  constexpr std::array<std::string_view, 5> kSpaces = {" ", "\t", "\r", "\n", "\xC2\xA0"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xC2 && next >= 0x80 && next <= 0x9F) {  // The C1 controls, in UTF-8.
      result += fmt::format("\\x{:02x}", next);
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string quote(std::string_view text) {
  if (text.size() <= kMaxQuoteLength) return '"' + printable(text) + '"';
  text = text.substr(0, kMaxQuoteLength);
  // The cut may leave up to three bytes of a character.
  const std::size_t end = std::max(utf8::find_invalid(text), kMaxQuoteLength - 3);
  return '"' + printable(text.substr(0, end)) + "...\"";
}

std::string suggest(std::string_view typed, std::span<const std::string_view> choices) {
  const auto near = nearest(typed, choices);
  return fmt::format("{}Choose from {}.", near ? fmt::format("Did you mean \"{}\"? ", *near) : "",
                     join(choices, ", "));
}

bool is_typo_of(std::string_view typed, std::string_view name) {
  return nearest(typed, {&name, 1}).has_value();
}

std::optional<std::size_t> find_name(std::string_view typed,
                                     std::span<const std::string_view> choices) {
  const std::string key = normalized_name(typed);
  const auto found = std::ranges::find(choices, key, normalized_name);
  if (found == choices.end()) return std::nullopt;
  return static_cast<std::size_t>(found - choices.begin());
}

std::size_t require_name(const std::string& field, std::string_view typed,
                         std::span<const std::string_view> choices) {
  if (const auto position = find_name(typed, choices)) return *position;
  throw invalid(field, "{} is unknown. {}", quote(typed), suggest(typed, choices));
}

std::string format_bytes(double bytes) {
  if (bytes >= 1e9) return fmt::format("{:.1f} GB", bytes / 1e9);
  if (bytes >= 1e6) return fmt::format("{:.1f} MB", bytes / 1e6);
  return fmt::format("{:.1f} kB", bytes / 1e3);
}

}  // namespace vecbench
