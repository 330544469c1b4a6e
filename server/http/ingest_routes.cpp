#include "schema/codec/posted_runs.h"
#include "schema/codec/request_bodies.h"
#include "server/http/routes.h"
#include "server/service/log.h"
#include "server/store/missing_runs.h"

// The routes at which nodes and other tools submit runs, files and heartbeats.
namespace vecbench::http {
namespace {

Heartbeat heartbeat_in(const Request& request) {
  const BodyBudget::Reservation reservation(request.context.parsed_heartbeats, request.body.size());
  return parse_heartbeat(request.body);
}

ImportOptions import_options(const Query& query) {
  ImportOptions options{.devices = query.list("device"),
                        .model = query.text("model"),
                        .host = query.text("host"),
                        .default_time = query.parse("modified_at", parse_time)};
  const auto word = query.word("started_at");
  if (word == "mtime") {
    throw invalid("started_at",
                  "cannot be mtime, since a request has no file time. Give that as modified_at.");
  }
  if (word == "now") {
    options.default_time = now();
  } else {
    options.started_at = query.parse("started_at", parse_time);
  }
  return options;
}

}  // namespace

Response post_runs(const Request& request) {
  const auto reservation = request.reserve();
  const IngestResult result = request.service.ingest.add(parse_runs(request.body));
  if (result.set_aside.empty()) return json_response<IngestReply>(result);
  // A node does not read this answer, so the hub's log says it too.
  log::warning(result.set_aside.front());
  return json_response(JsonFields{{"stored", {std::to_string(result.stored)}},
                                  {"duplicates", {std::to_string(result.duplicates)}},
                                  {"set_aside", {to_json(result.set_aside)}}});
}

Response post_import(const Request& request) {
  const auto reservation = request.reserve();
  const Query& query = request.query;
  // A client that asks for a dry run in another way must not find that it has stored something.
  if (query.is_empty("dry_run")) throw invalid("dry_run", "must be true or false.");
  const ImportMode mode{
      .is_dry_run = query.is_true("dry_run"),
      .may_read = request.context.access.allows(request.headers, std::array{Scope::read})};
  return json_response(request.service.ingest.import(request.body, import_options(query), mode));
}

Response post_heartbeat(const Request& request) {
  const bool wants_verdicts = request.query.is_true("verdicts");
  const Heartbeat heartbeat = heartbeat_in(request);
  request.service.liveness.receive(heartbeat);
  HeartbeatReply reply{static_cast<int>(heartbeat.devices.size())};
  reply.instance = request.context.instance;
  if (!heartbeat.delivered_runs.empty()) {
    reply.missing_runs = request.service.database.read(
        [&](store::Connection& db) { return store::lacking_runs(db, heartbeat.delivered_runs); });
  }
  request.service.jobs.for_nodes().exchange(heartbeat, reply);
  if (wants_verdicts) reply.verdicts = request.service.liveness.verdicts_for(heartbeat);
  return json_response(reply);
}

void note_refused_heartbeat(const Request& request) {
  request.service.liveness.note_refused(heartbeat_in(request));
}

}  // namespace vecbench::http
