#include "server/http/filters.h"

#include "schema/util/hostlist.h"
#include "schema/util/text.h"

namespace vecbench::http {
namespace {

std::vector<DimensionBound> bounds_in(const Query& query, const std::string& parameter) {
  std::vector<DimensionBound> bounds;
  for (const std::string& text : query.all(parameter)) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw invalid(parameter, "must be NAME=TEXT, like host=gpu01, not {}.", quote(text));
    bounds.push_back({Dimension(parameter, text.substr(0, equals)), text.substr(equals + 1)});
  }
  if (bounds.size() > kMaxLabels) throw invalid(parameter, "is given over {} times.", kMaxLabels);
  return bounds;
}

// Returns those of the devices from `list_candidates` that also pass the filter and the conditions.
store::DeviceSeqs devices_passing(const Request& request, const store::DeviceFilter& filter,
                                  const DeviceConditions& conditions, auto list_candidates) {
  if (filter.selection.is_all() && !filter.retired.has_value() && conditions.is_all())
    return std::nullopt;
  std::vector<std::int64_t> seqs = request.service.database.read([&](store::Connection& db) {
    store::DeviceFilter narrowed = filter;
    narrowed.seqs = list_candidates(db);
    return store::device_seqs(db, narrowed);
  });
  if (conditions.is_all()) return seqs;
  return request.service.fleet_queries.matching(seqs, conditions, SIZE_MAX);
}

}  // namespace

std::optional<std::string> device_filter(const Request& request) {
  const auto name = request.query.text("device");
  return name ? std::optional(request.service.device_queries.device_id(*name)) : std::nullopt;
}

store::Selection selection_in(const Query& query) {
  store::Selection selection{.model = query.text("model")};
  if (const std::vector<std::string> lists = query.all("host"); !lists.empty())
    selection.hosts = expand_hostlist("host", join(lists, ","));
  for (const std::string& label : query.all("label")) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos || equals == 0)
      throw invalid("label", "must be NAME=TEXT, like rack=r12, not {}.", quote(label));
    selection.labels[label.substr(0, equals)].push_back(label.substr(equals + 1));
  }
  if (selection.labels.size() > kMaxLabels)
    throw invalid("label", "has more than {} names, which no device has.", kMaxLabels);
  return selection;
}

store::ContentFilter content_in(const Query& query) {
  const auto names_in = [&](const std::string& parameter) {
    std::vector<std::string> names = query.list(parameter);
    // The name of someone's own benchmark may have a comma.
    std::ranges::copy(query.all(parameter), std::back_inserter(names));
    std::erase(names, "");
    return names.empty() ? std::nullopt : std::optional(names);
  };
  return {names_in("suite"), names_in("benchmark"), names_in("tool")};
}

DeviceSearch device_search_in(const Request& request, std::optional<bool> default_retired) {
  const Query& query = request.query;
  DeviceSearch search{selection_in(query),
                      {.health = query.names<HealthStatus>("health"),
                       .actions = query.names<Action>("action"),
                       .from = bounds_in(query, "from"),
                       .to = bounds_in(query, "to")},
                      default_retired};
  constexpr auto kRetired = std::to_array<std::string_view>({"false", "true", "any"});
  if (const auto retired = query.parse("retired", require_name, kRetired))
    search.retired = *retired < 2 ? std::optional(*retired == 1) : std::nullopt;
  if (const auto text = query.text("q")) {
    request.service.database.read(
        [&](store::Connection& db) { add_search(db, *text, search.selection, search.conditions); });
  }
  return search;
}

void add_device_search(const Request& request, store::RunFilter& filter) {
  const DeviceSearch search = device_search_in(request, std::nullopt);
  // Runs are stored with their host and labels, but the model is their device's.
  filter.selection = {search.selection.hosts, search.selection.labels};
  filter.devices = devices_passing(
      request, {.selection = {.model = search.selection.model}, .retired = search.retired},
      search.conditions, [&](auto& db) { return store::devices_with_runs(db, filter); });
}

void add_device_search(const Request& request, store::FindingFilter& filter) {
  DeviceSearch search = device_search_in(request, std::nullopt);
  filter.selection = search.selection;
  filter.actions = std::exchange(search.conditions.actions, {});
  filter.devices =
      devices_passing(request, {.retired = search.retired}, search.conditions,
                      [&](auto& db) { return store::devices_with_findings(db, filter); });
}

void add_device_search(const Request& request, store::DeviceFilter& filter,
                       const store::PageRequest* page) {
  const DeviceSearch search = device_search_in(request, false);
  filter.selection = search.selection;
  filter.retired = search.retired;
  if (search.conditions.is_all()) return;
  request.service.device_queries.register_local();
  std::vector<std::int64_t> seqs =
      request.service.database.read([&](auto& db) { return store::device_seqs(db, filter); });
  if (page != nullptr) std::erase_if(seqs, [&](auto seq) { return seq >= page->after.seq; });
  filter.seqs = request.service.fleet_queries.matching(
      seqs, search.conditions, page != nullptr ? page->limit + 1 : SIZE_MAX);
}

std::optional<store::GroupBy> grouping_in(const Query& query) {
  constexpr std::string_view kPrefix = "label.";
  constexpr auto kNames = std::to_array<std::string_view>({"host", "model", "driver"});
  const auto text = query.text("group_by");
  if (!text) return std::nullopt;
  if (*text == "version") return store::GroupBy{store::GroupBy::Kind::version, *text};
  if (const auto position = find_name(*text, kNames))
    return store::GroupBy{static_cast<store::GroupBy::Kind>(*position)};
  return store::GroupBy{store::GroupBy::Kind::label,
                        text->starts_with(kPrefix) ? text->substr(kPrefix.size()) : *text};
}

}  // namespace vecbench::http
