#include "server/http/routes.h"

#include <fmt/core.h>

#include "schema/embedded.h"
#include "web/files.h"

namespace vecbench::http {
namespace {

// The Content Security Policy allows no other host, no inline code, and no HTML built from text.
constexpr const char* kDashboardPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

Route dashboard_route(std::string_view path, std::string_view body, const std::string& media_type) {
  const auto handle = [=](const Request& /*request*/) -> Response {
    if (body.empty()) {
      throw Problem(ProblemKind::not_found,
                    "This binary has no dashboard. Build it with -DVECBENCH_DASHBOARD=ON.");
    }
    return {200,
            media_type + "; charset=utf-8",
            std::string(body),
            {{"Content-Security-Policy", kDashboardPolicy}, {"Referrer-Policy", "same-origin"}}};
  };
  return {.method = "GET", .path = path, .handle = handle, .ignores_query = path == "/"};
}

Response get_health(const Request& request) {
  return json_response(
      ServiceStatus{"ok", std::string(embedded::version()), request.context.instance});
}

Response get_readiness(const Request& request) {
  if (const auto unavailable_reason = request.service.jobs.unavailable_reason()) {
    throw Problem(ProblemKind::unavailable, *unavailable_reason);
  }
  return get_health(request);
}

Response get_openapi(const Request& /*request*/) {
  return {200, "application/json", std::string(embedded::openapi())};
}

Response get_session(const Request& request) {
  std::vector<std::string> scopes;
  for (const Scope scope : {Scope::read, Scope::submit, Scope::report, Scope::admin}) {
    if (request.context.access.allows(request.headers, {&scope, 1}))
      scopes.emplace_back(name_of(scope));
  }
  const std::string name = request.caller ? to_json(*request.caller) : "null";
  return {200, "application/json",
          fmt::format(R"({{"name":{},"scopes":{}}})", name, to_json(scopes)) + "\n"};
}

}  // namespace

bool Route::serves(std::string_view target) const {
  const std::size_t at = path.find(":id");
  if (at == std::string_view::npos) return target == path;
  if (!target.starts_with(path.substr(0, at))) return false;
  const std::size_t end = std::min(target.find('/', at), target.size());
  return end > at && target.substr(end) == path.substr(at + 3);
}

Response Route::answer(const Request& request) const {
  const bool needs_verdicts = method != "POST" && !path.starts_with("/api/v1/jobs") &&
                              path != "/api/v1/session" &&
                              (path.starts_with("/api/") || path == "/metrics");
  if (needs_verdicts) request.service.replays.finish_before_read();
  return handle(request);
}

const std::vector<Route>& routes() {
  using enum Scope;
  // clang-format off
  static const std::vector<Route> kRoutes = {
      dashboard_route("/", web::page(), "text/html"),
      dashboard_route("/app.js", web::script(), "text/javascript"),
      dashboard_route("/app.css", web::styles(), "text/css"),
      dashboard_route("/icon.svg", web::icon(), "image/svg+xml"),
      {"GET", "/healthz", {}, {}, get_health},
      {"GET", "/readyz", {}, {}, get_readiness},
      {"GET", "/openapi.json", {read, submit, report}, {}, get_openapi},
      {"GET", "/api/v1/session", {read, submit, report}, {}, get_session},
      {"GET", "/metrics", {read}, {"figures", "readings", "host", "label", "model"}, get_metrics},

      {"POST", "/api/v1/jobs", {submit}, {"wait", "dry_run"}, submit_job},
      {"GET", "/api/v1/jobs", {read}, {"state", "device", "host", "label", "order", "limit", "cursor"}, list_jobs},
      {"GET", "/api/v1/jobs/:id", {read, submit}, {"wait"}, get_job},
      {"DELETE", "/api/v1/jobs/:id", {submit}, {}, cancel_job},

      {"GET", "/api/v1/runs", {read}, {"device", "host", "label", "model", "suite", "benchmark", "tool", "health", "action", "retired", "q", "from", "to", "group_by", "since", "until", "format", "limit", "cursor"}, list_runs},
      {"GET", "/api/v1/runs/:id", {read}, {"format"}, get_run},
      {"GET", "/api/v1/runs/:id/verdict", {read}, {}, get_run_verdict},
      {"POST", "/api/v1/runs", {report}, {}, post_runs, kLargeBodyBytes},
      {"PATCH", "/api/v1/runs/:id", {admin}, {}, patch_run},
      {"DELETE", "/api/v1/runs/:id", {admin}, {"dry_run"}, delete_run},
      {"GET", "/api/v1/imports", {read}, {"limit", "cursor"}, list_imports},
      {"GET", "/api/v1/imports/:id", {read}, {}, get_import},
      {"DELETE", "/api/v1/imports/:id", {admin}, {"dry_run"}, delete_import},
      {"POST", "/api/v1/imports", {report}, {"device", "model", "host", "started_at", "modified_at", "dry_run"}, post_import, kLargeBodyBytes},
      {.method = "POST", .path = "/api/v1/heartbeats", .scopes = {report}, .query = {"verdicts"}, .handle = post_heartbeat,
       .when_shed = note_refused_heartbeat},

      {"GET", "/api/v1/devices", {read}, {"scope", "host", "label", "model", "driver", "retired", "suite", "benchmark", "health", "action", "q", "from", "to", "group_by", "limit", "cursor"}, list_devices},
      {"GET", "/api/v1/devices/:id", {read}, {}, get_device},
      {"PATCH", "/api/v1/devices/:id", {admin}, {}, patch_device},
      {"DELETE", "/api/v1/devices/:id", {admin}, {"dry_run"}, delete_device},
      {"GET", "/api/v1/devices/:id/history", {read},
       {"series", "benchmark", "variant", "dtype", "n", "cache", "since", "until", "points", "points_cursor", "buckets", "days", "limit", "cursor"},
       get_history},
      {"GET", "/api/v1/devices/:id/evidence", {read}, {}, get_evidence},

      {"GET", "/api/v1/findings", {read}, {"kind", "state", "device", "incident", "host", "label", "model", "suite", "benchmark", "health", "action", "retired", "q", "from", "to", "sort", "fold", "group_by", "limit", "cursor"}, list_findings},
      {"GET", "/api/v1/findings/:id", {read}, {}, get_finding},
      {"PATCH", "/api/v1/findings/:id", {admin}, {}, patch_finding},
      {"GET", "/api/v1/incidents", {read}, {"open", "limit", "cursor"}, list_incidents},
      {"GET", "/api/v1/incidents/:id", {read}, {}, get_incident},
      {"PATCH", "/api/v1/incidents/:id", {admin}, {}, patch_incident},
      {"POST", "/api/v1/maintenance", {admin}, {}, post_maintenance},
      {"GET", "/api/v1/maintenance", {read}, {"ended", "limit", "cursor"}, list_maintenance},
      {"GET", "/api/v1/maintenance/:id", {read}, {}, get_maintenance},
      {"DELETE", "/api/v1/maintenance/:id", {admin}, {}, delete_maintenance},
      {"GET", "/api/v1/report", {read}, {"host", "label", "model", "expect_gpus", "format"}, get_report},
      {"GET", "/api/v1/offenders", {read}, {"since", "min_problems", "host", "label", "model", "limit", "cursor"}, list_offenders},
      {"GET", "/api/v1/fleet", {read}, {"roster", "host", "label", "model", "group_by", "rank_by", "top"}, get_fleet},
      {"GET", "/api/v1/overview", {read}, {"host", "label", "model", "health", "action", "retired", "q", "from", "to", "by", "list", "limit"}, get_overview},
      {"GET", "/api/v1/compare", {read}, {"a", "b"}, compare_runs},
      {"GET", "/api/v1/gate", {read}, {"by", "baseline", "candidate", "max_loss", "since", "benchmark", "host", "label", "model"}, get_gate},
      {"GET", "/api/v1/rules", {read}, {}, list_rules},
  };
  // clang-format on
  return kRoutes;
}

const Route* find_route(std::string_view method, std::string_view path) {
  for (const Route& route : routes()) {
    if (route.method == method && route.path == path) return &route;
  }
  return nullptr;
}

}  // namespace vecbench::http
