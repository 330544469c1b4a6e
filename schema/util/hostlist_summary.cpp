#include "schema/util/hostlist_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "schema/util/hostlist.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

constexpr std::size_t kMostRangesShown = 20;
constexpr std::size_t kLongestHostNumber = 9;  // A host list takes no longer one.

// The texts before and after the number in a name. A name without a number has only the first.
using HostPattern = std::pair<std::string_view, std::string_view>;
using HostNumbers = std::vector<std::string_view>;

// The number is the last one before the domain, which is 17 in r2n17.dc1.
std::pair<HostPattern, std::string_view> split_at_number(std::string_view host) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t last = host.find_last_of(kDigits, host.find('.'));
  if (last == std::string_view::npos) return {{host, {}}, {}};
  const std::size_t other = host.find_last_not_of(kDigits, last);
  const std::size_t first = other == std::string_view::npos ? 0 : other + 1;
  if (last - first >= kLongestHostNumber) return {{host, {}}, {}};
  return {{host.substr(0, first), host.substr(last + 1)}, host.substr(first, last + 1 - first)};
}

// Returns the end of the range that begins at `first`. Its numbers are all padded like that one.
std::size_t end_of_range(const HostNumbers& numbers, std::size_t first) {
  std::size_t next = std::stoul(std::string(numbers[first])) + 1;
  std::size_t end = first + 1;
  for (; end < numbers.size(); ++end, ++next) {
    if (numbers[end] != fmt::format("{:0{}}", next, numbers[first].size())) break;
  }
  return end;
}

struct HostListWriter {
  std::vector<std::string> parts;
  std::size_t ranges = 0;
  std::size_t hosts = 0;

  void add(const HostPattern& pattern, HostNumbers numbers) {
    if (std::erase(numbers, "") > 0 && ranges < kMostRangesShown) {
      parts.emplace_back(pattern.first);
      ++ranges;
      ++hosts;
    }
    if (ranges == kMostRangesShown || numbers.empty()) return;
    std::ranges::sort(numbers, {}, [](std::string_view n) { return std::pair(n.size(), n); });
    std::vector<std::string> texts;
    std::size_t done = 0;
    for (; done < numbers.size() && ranges < kMostRangesShown; ++ranges) {
      const std::size_t first = std::exchange(done, end_of_range(numbers, done));
      texts.push_back(done - first == 1 ? std::string(numbers[first])
                                        : fmt::format("{}-{}", numbers[first], numbers[done - 1]));
    }
    hosts += done;
    parts.push_back(fmt::format("{}{}{}", pattern.first,
                                done == 1 ? texts.front() : "[" + join(texts, ",") + "]",
                                pattern.second));
  }
};

}  // namespace

std::string summarize_hosts(const std::unordered_set<std::string_view>& hosts) {
  std::map<HostPattern, HostNumbers> groups;
  for (const std::string_view host : hosts) {
    const auto [pattern, number] = split_at_number(host);
    groups[pattern].push_back(number);
  }
  HostListWriter list;
  for (auto& [pattern, numbers] : groups) list.add(pattern, std::move(numbers));
  std::ranges::sort(list.parts, natural_less);
  const std::size_t left_out = hosts.size() - list.hosts;
  return join(list.parts, ",") + (left_out > 0 ? fmt::format(" and {} more", left_out) : "");
}

}  // namespace vecbench
