#include <fmt/core.h>

#include "schema/codec/csv.h"
#include "schema/codec/request_bodies.h"
#include "server/http/csv_download.h"
#include "server/http/filters.h"
#include "server/service/queries/run_verdict_query.h"

namespace vecbench::http {
namespace {

constexpr std::size_t kDefaultPoints = 100;
constexpr std::size_t kMaxPoints = 10'000;
constexpr std::size_t kMaxBuckets = 2000;

bool wants_csv(const Query& query) { return query.chose_second("format", {"json", "csv"}); }

Response csv_response(std::span<const Run> runs) {
  return {200, "text/csv; charset=utf-8", to_csv(runs)};
}

}  // namespace

Response list_runs(const Request& request) {
  const Query& query = request.query;
  store::RunFilter filter{.device_id = device_filter(request),
                          .since = query.time("since"),
                          .until = query.time("until"),
                          .content = content_in(query)};
  auto group_by = grouping_in(query);
  // A run has no node version, but may have a label of that name.
  if (group_by && group_by->kind == store::GroupBy::Kind::version)
    group_by->kind = store::GroupBy::Kind::label;
  if (group_by && group_by->kind != store::GroupBy::Kind::host &&
      group_by->kind != store::GroupBy::Kind::label)
    throw invalid("group_by",
                  "takes host or a label for runs. GET /api/v1/fleet compares drivers.");
  add_device_search(request, filter);
  if (!wants_csv(query))
    return json_response(request.service.device_queries.runs(filter, query.page(), group_by));
  if (!query.text("limit") && !query.text("cursor")) return download_runs(request, filter);

  // A CSV has no field for `next`, so a page of it links to the next one.
  const Page<Run> page = request.service.device_queries.runs(filter, query.page(kMaxLimit));
  Response response = csv_response(page.items);
  if (page.next) {
    const std::string next = make_target("/api/v1/runs", "", query.with_cursor(*page.next));
    response.headers.emplace_back("Link", fmt::format(R"(<{}>; rel="next")", next));
  }
  return response;
}

Response get_run(const Request& request) {
  const Run run = request.service.device_queries.run(request.id);
  return wants_csv(request.query) ? csv_response({&run, 1}) : json_response(run);
}

Response get_run_verdict(const Request& request) {
  return json_response(request.service.database.read(
      [&](auto& db) { return verdict_of_run(db, request.id, request.service.policy); }));
}

Response list_devices(const Request& request) {
  const Query& query = request.query;
  const store::PageRequest page = query.page();
  store::DeviceFilter filter{.driver = query.text("driver"), .content = content_in(query)};
  const auto group_by = grouping_in(query);
  add_device_search(request, filter, group_by ? nullptr : &page);
  if (!query.chose_second("scope", {"all", "local"}))
    return json_response(request.service.device_queries.devices(filter, page, group_by));
  if (!filter.selection.is_all() || filter.driver || filter.retired == true || group_by ||
      !filter.content.is_all() || filter.seqs)
    throw invalid("scope",
                  "is local, which lists all of this machine's devices and takes no filter.");
  return json_response(Page<DeviceRecord>{request.service.device_queries.local_devices()});
}

Response patch_device(const Request& request) {
  const DevicePatch patch = request.parse_patch(parse_device_patch);
  request.service.device_queries.register_local();
  request.service.liveness.set_retired(request.service.device_queries.device(request.id).device.id,
                                       patch);
  return get_device(request);
}

Response get_evidence(const Request& request) {
  return json_response(request.service.device_queries.evidence_report(request.id));
}

Response get_device(const Request& request) {
  return json_response(request.service.device_queries.device(request.id));
}

Response get_history(const Request& request) {
  const Query& query = request.query;
  store::HistoryFilter filter{
      .series = query.count("series"),
      .benchmark = query.word("benchmark"),
      .variant = query.word("variant"),
      .dtype = query.word("dtype"),
      .n = query.count("n"),
      .since = query.time("since"),
      .until = query.time("until"),
      .points = {.limit = query.count("points", kMaxPoints).value_or(kDefaultPoints)},
      .buckets = query.count("buckets", kMaxBuckets),
      .with_days = query.is_true("days")};
  if (filter.buckets && (query.text("points") || query.text("points_cursor"))) {
    throw invalid("buckets", "summarises the whole range, so it takes no points or points_cursor.");
  }
  if (const auto cache = query.parse("cache", parse_name<CacheMode>))
    filter.cache = name_of(*cache);
  if (const auto cursor = query.text("points_cursor")) {
    if (!filter.series) throw invalid("points_cursor", "belongs to one series. Add series=ID.");
    filter.points.after = store::parse_cursor("points_cursor", *cursor);
  }
  return json_response(request.service.device_queries.history(request.id, filter, query.page()));
}

}  // namespace vecbench::http
