#include "schema/codec/job_order.h"
#include "schema/util/numbers.h"
#include "server/http/filters.h"
#include "server/service/jobs/job_targets.h"
#include "server/store/cancellations.h"

namespace vecbench::http {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxWaitingClients = kMaxConnections / 2;  // Leaves room for other clients.
constexpr std::size_t kLongestKey = 255;

Seconds wait_in(const Query& query) {
  return query.parse("wait", parse_duration, 0s, 24h).value_or(0s);
}

// Waits for the jobs to end, and reloads them. Does not wait if too many clients already do.
void await(const Request& request, Seconds wait, std::vector<Job>& jobs) {
  if (wait == 0s) return;
  const auto deadline = deadline_in(wait);
  if (++request.context.waiting_clients <= kMaxWaitingClients &&
      !request.context.load.is_short_of_connections()) {
    for (const Job& job : jobs) {
      while (!request.service.jobs.wait(job.id, std::min(deadline, deadline_in(1s)))) {
        if (Clock::now() >= deadline || request.client_is_gone()) break;
      }
    }
  }
  --request.context.waiting_clients;
  for (Job& job : jobs) job = request.service.jobs.get(job.id);
}

// Refuses the order as a submission would, unless only for a full queue, and queues nothing.
Response check_order(Service& service, const JobOrder& order) {
  JobTargets targets = find_targets(service.database, service.inventory, order);
  for (const Device& device : targets.local) service.jobs.plan_for(order.request, device);
  return json_response(SubmittedJobs{{}, std::move(targets.left_out)});
}

}  // namespace

Response submit_job(const Request& request) {
  const Seconds wait = wait_in(request.query);
  const auto& key = request.idempotency_key;
  if (key && (key->empty() || key->size() > kLongestKey)) {
    throw invalid("Idempotency-Key", "must be 1 to 255 bytes long.");
  }
  const JobOrder order = request.parse_body(parse_job_order);
  if (request.query.is_empty("dry_run")) throw invalid("dry_run", "must be true or false.");
  if (request.query.is_true("dry_run")) return check_order(request.service, order);
  SubmittedJobs submitted = request.service.jobs.submit_order(order, key, request.caller);
  std::vector<Job>& jobs = submitted.items;
  await(request, wait, jobs);

  const bool ended = std::ranges::all_of(jobs, is_finished, &Job::state);
  const int status = wait > 0s && ended ? 200 : 202;
  const bool is_list = order.is_selection() || order.request.device == "all";
  Response response =
      is_list ? json_response(submitted, status) : json_response(jobs.front(), status);
  response.headers.emplace_back("Location",
                                "/api/v1/jobs" + (is_list ? "" : "/" + jobs.front().id));
  return response;
}

Response list_jobs(const Request& request) {
  const store::JobFilter filter{request.query.names<JobState>("state"), device_filter(request),
                                selection_in(request.query),
                                request.query.chose_second("order", {"submitted", "finished"})};
  return json_response(request.service.jobs.list(filter, request.query.page()));
}

Response get_job(const Request& request) {
  const Seconds wait = wait_in(request.query);
  std::vector<Job> jobs = {request.service.jobs.get(request.id)};
  if (!is_finished(jobs.front().state)) await(request, wait, jobs);
  return json_response(jobs.front());
}

Response cancel_job(const Request& request) {
  JobService& jobs = request.service.jobs;
  const bool had_ended = is_finished(jobs.get(request.id).state);
  jobs.cancel(request.id);
  if (const auto& by = request.caller; by && !had_ended) {
    request.service.database.write(
        [&](store::Connection& db) { store::record_cancelled_by(db, request.id, *by); });
  }
  return json_response(jobs.get(request.id));
}

}  // namespace vecbench::http
