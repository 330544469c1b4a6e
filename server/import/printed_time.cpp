#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "server/import/parsing.h"
#include "server/import/tool_results.h"

namespace vecbench::importing {
namespace {

constexpr auto kMonthWords = std::to_array<std::string_view>(
    {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"});

// Abbreviations that several zones share, such as CST, IST and BST, are left out.
constexpr auto kZoneOffsets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"utc", "+00:00"},  {"gmt", "+00:00"},  {"wet", "+00:00"}, {"west", "+01:00"},
    {"cet", "+01:00"},  {"cest", "+02:00"}, {"eet", "+02:00"}, {"eest", "+03:00"},
    {"msk", "+03:00"},  {"hkt", "+08:00"},  {"jst", "+09:00"}, {"kst", "+09:00"},
    {"aest", "+10:00"}, {"aedt", "+11:00"}, {"edt", "-04:00"}, {"est", "-05:00"},
    {"cdt", "-05:00"},  {"mdt", "-06:00"},  {"mst", "-07:00"}, {"pdt", "-07:00"},
    {"pst", "-08:00"},
});

// The parts of a time, which locales put in different orders.
struct TimeParts {
  std::vector<std::string> numbers;
  std::optional<std::size_t> month;  // Counted from 0, if it is written as a word.
  std::string clock;
  std::optional<bool> is_pm;
  std::optional<std::string> offset;

  void add(const std::string& word, bool is_first) {
    const auto* zone =
        std::ranges::find_if(kZoneOffsets, [&](const auto& each) { return each.first == word; });
    const bool is_signed = word.starts_with('+') || word.starts_with('-');
    if (zone != kZoneOffsets.end()) {
      offset = zone->second;
    } else if (is_signed && all_digits(word.substr(1)) && word.size() >= 3) {
      offset = fmt::format("{}:{:0<2}", word.substr(0, 3), word.substr(3));
    } else if (contains(word, ":")) {
      clock = word;
    } else if (word == "am" || word == "pm") {
      is_pm = word == "pm";
    } else if (leading_number(word)) {
      add_numbers(word);
    } else if (!is_first && !month) {  // The weekday comes first, and may be spelled "mar" too.
      month = find_name(word, kMonthWords);
    }
  }

  void add_numbers(std::string word) {
    std::ranges::replace_if(word, [](char c) { return c < '0' || c > '9'; }, ' ');
    for (const std::string_view number : words(word)) numbers.emplace_back(number);
  }

  [[nodiscard]] std::string date() const {
    if (month && numbers.size() == 2)
      return fmt::format("{}-{:02}-{:0>2}", numbers[1], *month + 1, numbers[0]);
    if (numbers.size() != 3) return "";
    return fmt::format("{}-{:0>2}-{:0>2}", numbers[0], numbers[1], numbers[2]);
  }

  [[nodiscard]] std::string time_of_day() const {
    std::uint64_t hour = leading_number(clock).value_or(99);
    if (is_pm) hour = (hour % 12) + (*is_pm ? 12 : 0);
    return fmt::format("{:02}{}", hour, clock.substr(std::min(clock.find(':'), clock.size())));
  }
};

std::optional<Timestamp> try_time(std::string_view text) {
  try {
    return parse_time("", text);
  } catch (const Problem&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Timestamp> printed_time(std::string_view text) {
  if (text.size() > 100 || !contains(text, ":")) return std::nullopt;
  if (const auto time = try_time(text)) return time;
  std::string spaced = replace_all(lower(text), ",", " ");
  // 2015/03/17-18:40:25 has no space before its time of day.
  if (spaced.size() == 19 && spaced[10] == '-') spaced[10] = ' ';
  TimeParts parts;
  const std::vector<std::string_view> all = words(spaced);
  for (std::size_t i = 0; i < all.size(); ++i)
    parts.add(std::string(all[i].substr(0, all[i].find_last_not_of('.') + 1)), i == 0);
  // `date` always prints a zone, so anything longer than a date and a time has an unknown one.
  if (!parts.offset && all.size() > 2) return std::nullopt;
  return try_time(
      fmt::format("{}T{}{}", parts.date(), parts.time_of_day(), parts.offset.value_or("")));
}

}  // namespace vecbench::importing
