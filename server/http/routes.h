#pragma once

#include <atomic>
#include <functional>

#include "server/http/access.h"
#include "server/http/body_budget.h"
#include "server/http/load_shedder.h"
#include "server/http/message.h"
#include "server/http/metric_labels.h"
#include "server/http/public_url.h"
#include "server/http/request_counts.h"
#include "server/service/service.h"

// The table of HTTP routes and their handlers. Commands without a service call the handlers too.
namespace vecbench::http {

inline constexpr std::size_t kDefaultMetricsSeries = 20;  // A GPU's health suite alone has 15.
inline constexpr std::size_t kSmallBodyBytes = 1'000'000;
inline constexpr std::size_t kLargeBodyBytes = 32'000'000;

// The state that all requests to one service share.
struct Context {
  Service& service;
  std::string instance;  // A random id of this process, which /healthz returns.
  Access access;
  std::size_t metrics_series = kDefaultMetricsSeries;  // The limit for each device in /metrics.
  MetricLabels metric_labels;
  std::optional<PublicUrl> public_url;
  BodyBudget received{4 * kLargeBodyBytes};
  // Parsing takes ten times a body's size.
  BodyBudget parsed{kLargeBodyBytes};
  // Heartbeats have their own budget, or they would wait behind runs that wait for the database.
  BodyBudget parsed_heartbeats{2 * kSmallBodyBytes};
  std::atomic<int> waiting_clients = 0;
  std::atomic<int> scrapes = 0;
  std::atomic<int> reports = 0;
  std::atomic<int> downloads = 0;
  LoadShedder load;
  RequestCounts requests;
};

struct Request {
  Context& context;
  Service& service = context.service;
  std::string id;  // The path's :id.
  Query query;
  std::string body;
  std::optional<std::string> idempotency_key;
  AccessHeaders headers;
  std::optional<std::string> caller;  // The name of its token, if that has one.
  std::function<bool()> client_is_gone = [] { return false; };  // Cannot see a clean TLS close.

  // Reserves the memory for parsing the body, and for what is parsed from it.
  [[nodiscard]] BodyBudget::Reservation reserve() const { return {context.parsed, body.size()}; }
  // Parses a body whose result is small, so that its reservation can end at once.
  auto parse_body(auto parse) const {
    const auto reservation = reserve();
    return parse(body);
  }
  // The same for a patch, which is given the caller's name.
  auto parse_patch(auto parse) const {
    auto patch = parse_body(parse);
    patch.by = caller;
    return patch;
  }
};

// A handler is called on many threads at once. It refuses a request by throwing a Problem.
using Handler = Response(const Request& request);

struct Route {
  std::string_view method;
  std::string_view path;                // May hold one :id.
  std::vector<Scope> scopes;            // Any one suffices. With none, the route is public.
  std::vector<std::string_view> query;  // The parameters that it accepts.
  std::function<Handler> handle;
  std::size_t max_body_bytes = kSmallBodyBytes;
  bool ignores_query = false;  // For the web page, as chat and mail apps add parameters to links.
  void (*when_shed)(const Request&) = nullptr;  // Called before a request is refused for load.

  [[nodiscard]] bool serves(std::string_view target) const;
  // Calls `handle`. A route that shows or changes verdicts first has late runs judged.
  [[nodiscard]] Response answer(const Request& request) const;
};

// Returns every route. Each must also be described in schema/openapi.json.
const std::vector<Route>& routes();
// Returns the route with exactly this path pattern, or null.
const Route* find_route(std::string_view method, std::string_view path);

Handler submit_job, list_jobs, get_job, cancel_job, get_metrics, list_rules;
Handler list_runs, get_run, patch_run, compare_runs, post_runs, post_import, post_heartbeat;
Handler list_devices, get_device, patch_device, get_history, get_evidence, get_fleet;
Handler list_offenders, get_overview;
Handler post_maintenance, list_maintenance, get_maintenance, delete_maintenance;
Handler list_imports, get_import, delete_import, delete_device, delete_run;
Handler get_report, get_gate, get_run_verdict;
Handler list_findings, get_finding, patch_finding, list_incidents, get_incident, patch_incident;
void note_refused_heartbeat(const Request& request);

}  // namespace vecbench::http
