#include "server/import/tool_results.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/util/hash.h"
#include "schema/util/hostlist.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

// Hosts whose names differ only in the number at their end.
struct NumberedHosts {
  std::string prefix;
  std::vector<std::pair<std::string, std::string>> ranges;  // The first and last number of each.

  void add(const std::string& number) {
    if (!ranges.empty()) {
      std::string& last = ranges.back().second;
      if (number == fmt::format("{:0{}}", to_count(last).value_or(0) + 1, last.size())) {
        last = number;
        return;
      }
    }
    ranges.emplace_back(number, number);
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    parts.reserve(ranges.size());
    for (const auto& [first, last] : ranges)
      parts.push_back(first == last ? first : fmt::format("{}-{}", first, last));
    const std::string list = join(parts, ",");
    return list.empty() || all_digits(list) ? prefix + list : fmt::format("{}[{}]", prefix, list);
  }
};

}  // namespace

FigureTraits collective_traits(std::uint64_t bytes, bool is_within_host) {
  // With small messages, the latency of the launches sets the rate.
  const bool is_steady = is_within_host && bytes >= (1U << 24U);
  return {.min_effect_pct = is_steady ? 5 : 10,
          .outlier_pct = is_steady ? 10 : 30,
          .noise_pct = is_steady ? 1.5 : 3,
          .depends_on_host = true,
          .affects_health = is_within_host};
}

const Json& json_at(const Json& object, const char* name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

JsonText json_text(const Json& value) {
  return {value.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

std::string short_hostlist(std::vector<std::string> hosts) {
  constexpr std::size_t kLongestList = 200;
  std::ranges::sort(hosts, natural_less);
  std::vector<NumberedHosts> groups;
  for (const std::string& host : hosts) {
    const std::size_t digits = host.find_last_not_of("0123456789") + 1;
    const std::string prefix = host.substr(0, digits);
    if (groups.empty() || groups.back().prefix != prefix || groups.back().ranges.empty())
      groups.push_back({prefix});
    if (digits < host.size()) groups.back().add(host.substr(digits));
  }
  std::vector<std::string> parts;
  std::ranges::transform(groups, std::back_inserter(parts), &NumberedHosts::text);
  std::string list = join(parts, ",");
  if (list.size() <= kLongestList) return list;
  // The hash keeps two long lists apart.
  return fmt::format("{}... ({} hosts, {:016x})", list.substr(0, kLongestList), hosts.size(),
                     fnv1a(list));
}

DraftRun node_draft(std::string host) {
  return {.run = {.device = {.kind = DeviceKind::node, .host = std::move(host)}}};
}

void add_failure(Run& run, ErrorCode code, std::string_view detail) {
  constexpr std::size_t kLongestDetail = 1000;
  JobError& error = run.error ? *run.error : run.error.emplace(JobError{code});
  if (code == ErrorCode::hardware_failure) error.code = code;
  const std::string sentence = printable(detail.substr(0, kLongestDetail));
  if (error.detail.size() < kLongestDetail && !contains(error.detail, sentence))
    error.detail.append(error.detail.empty() ? "" : " ").append(sentence);
}

}  // namespace vecbench::importing
