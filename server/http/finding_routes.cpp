#include "schema/codec/request_bodies.h"
#include "server/http/compressed_text.h"
#include "server/http/filters.h"
#include "server/service/jobs/retest_jobs.h"

namespace vecbench::http {
namespace {

// A name that is no run's, but a device's, stands for that device's newest run.
std::string run_id_in(const Request& request, const std::string& name) {
  const auto id = request.query.text(name);
  if (!id) throw invalid(name, "is missing. Give two runs' ids, as ?a=RUN&b=RUN.");
  store::Database& database = request.service.database;
  if (database.read([&](auto& db) { return store::run_seq(db, *id); }) != 0) return *id;
  const std::string device_id = request.service.device_queries.device_id(*id);
  return database
      .read(
          [&](auto& db) { return store::id_of_run_before(db, device_id, latest_plausible_time()); })
      .value_or(*id);
}

// A large fleet's roster takes over 100 MB as structs and text, so each entry is compressed as it
// is read, and is put into the summary's empty roster as that is sent.
Response fleet_with_roster(FleetQueries& queries, FleetQuery query) {
  const auto roster = std::make_shared<CompressedText>();
  const char* separator = "";
  query.add_to_roster = [&](const DeviceListing& device) {
    roster->append(std::exchange(separator, ",") + to_json(device));
  };
  Response response = json_response(queries.fleet(query));
  response.write_body = [roster, summary = std::exchange(response.body, {})](const BodySink& sink) {
    constexpr std::string_view kOpening = R"("roster":[)";
    const std::string_view text = summary;
    const std::size_t place = text.rfind(kOpening) + kOpening.size();
    return sink(text.substr(0, place)) && roster->write_to(sink) && sink(text.substr(place));
  };
  return response;
}

Response with_queued_retest(const Request& request, const Finding& finding,
                            const FindingPatch& patch) {
  std::optional<std::string> refusal;
  if (request.context.instance.empty()) {
    // A command that has the data to itself would end before the job did.
    refusal = "No job was queued, since no service is running.";
  } else if (!request.context.access.allows(request.headers, std::array{Scope::submit})) {
    refusal = "No job was queued, since the token lacks the scope submit.";
  }
  const QueuedRetest queued = queue_retest(request.service, finding, refusal, patch.by);
  auto answer = from_json<JsonFields>(to_json(finding));
  answer["retest_jobs"] = {to_json(queued.job_ids)};
  answer["retest_note"] = {queued.note ? to_json(*queued.note) : "null"};
  return json_response(answer);
}

Finding with_health(const Request& request, Finding finding) {
  request.service.fleet_queries.add_health({&finding, 1});
  return finding;
}

Response sorted_findings(const Request& request, const store::FindingFilter& filter) {
  const Query& query = request.query;
  if (query.text("group_by")) throw invalid("group_by", "cannot be combined with sort or fold.");
  const auto order = query.parse("sort", parse_name<FindingOrder>);
  return json_response(request.service.fleet_queries.findings(
      {filter, query.page(), order.value_or(FindingOrder::newest), query.is_true("fold")}));
}

}  // namespace

Response patch_run(const Request& request) {
  return json_response(
      request.service.findings.exclude(request.id, request.parse_patch(parse_run_patch)));
}

Response list_findings(const Request& request) {
  const Query& query = request.query;
  store::FindingFilter filter{.states = query.names<FindingState>("state"),
                              .device_id = device_filter(request),
                              .incident_id = query.text("incident"),
                              .content = content_in(query)};
  filter.kind = query.parse("kind", parse_name<FindingKind>);
  add_device_search(request, filter);
  if (query.text("sort") || query.text("fold")) return sorted_findings(request, filter);
  Page<Finding> page = request.service.findings.list(filter, query.page(), grouping_in(query));
  request.service.fleet_queries.add_health(page.items);
  return json_response(page);
}

Response get_finding(const Request& request) {
  return json_response(with_health(request, request.service.findings.get(request.id)));
}

Response patch_finding(const Request& request) {
  const FindingPatch patch = request.parse_patch(parse_finding_patch);
  const Finding finding = with_health(request, request.service.findings.change(request.id, patch));
  return patch.retest ? with_queued_retest(request, finding, patch) : json_response(finding);
}

Response list_incidents(const Request& request) {
  const Query& query = request.query;
  const auto is_open = query.text("open") ? std::optional(query.is_true("open")) : std::nullopt;
  return json_response(request.service.findings.incidents(is_open, query.page()));
}

Response get_incident(const Request& request) {
  return json_response(request.service.findings.incident(request.id));
}

Response patch_incident(const Request& request) {
  return json_response(request.service.findings.change_incident(
      request.id, request.parse_patch(parse_finding_patch)));
}

Response list_offenders(const Request& request) {
  const Query& query = request.query;
  store::OffenderFilter filter{selection_in(query)};
  filter.since = query.time("since").value_or(filter.since);
  if (const auto count = query.count("min_problems", INT32_MAX))
    filter.min_problems = static_cast<int>(*count);
  return json_response(request.service.fleet_queries.offenders(filter, query.page()));
}

Response get_fleet(const Request& request) {
  const InProgress summary(request.context.load.fleet_summaries);
  if (request.context.load.must_shed(summary))
    return busy_response("Too many summaries of the fleet are waiting.");
  const FleetQuery query{.selection = selection_in(request.query),
                         .group_by = grouping_in(request.query),
                         .rank_by = request.query.parse("rank_by", parse_name<RankBy>),
                         .top = request.query.count("top")};
  FleetQueries& queries = request.service.fleet_queries;
  return request.query.is_true("roster") ? fleet_with_roster(queries, query)
                                         : json_response(queries.fleet(query));
}

Response compare_runs(const Request& request) {
  const std::string a = run_id_in(request, "a");
  return json_response(request.service.fleet_queries.compare(a, run_id_in(request, "b")));
}

}  // namespace vecbench::http
