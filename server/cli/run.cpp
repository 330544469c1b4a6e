#include "schema/codec/csv.h"
#include "schema/model/run_verdict.h"
#include "server/analysis/expected.h"
#include "server/analysis/reason_text.h"
#include "server/cli/commands.h"
#include "server/cli/hub_reporter.h"
#include "server/cli/job_runs.h"
#include "server/cli/node_jobs.h"
#include "server/cli/progress_bar.h"
#include "server/cli/run_report.h"
#include "server/cli/signals.h"

namespace vecbench::cli {
namespace {

constexpr Seconds kRedrawInterval{0.1};
constexpr Seconds kTimeToReport{20};
constexpr Seconds kTimeToReportIfStopped{3};

void cancel_all(Client& client, const std::vector<Job>& jobs) {
  for (const Job& job : jobs) client.cancel(job.id);
}

// Submits a job for each device. If one is refused, the others are cancelled.
std::vector<Job> submit_all(Client& client, JobRequest request,
                            const std::vector<std::optional<std::string>>& devices) {
  std::vector<Job> jobs;
  try {
    for (const auto& device : devices) {
      request.device = device;
      jobs.push_back(client.submit(request));
      if (is_node_id(jobs.back().device_id)) break;  // It is one job for all the GPUs.
    }
  } catch (const Problem&) {
    cancel_all(client, jobs);
    throw;
  }
  return jobs;
}

Job await(Client& client, const Job& job) {
  try {
    return client.await(job.id, kRedrawInterval);
  } catch (const Problem& problem) {
    throw Problem(problem.kind(), fmt::format("Lost track of {}, which was {}. It is stored, and a "
                                              "queued job runs when the service is back. {}",
                                              job.id, name_of(job.state), problem.what()));
  }
}

// Shows progress until every job has ended. A signal cancels the jobs and is returned. A second
// signal ends the wait.
std::optional<int> follow(Client& client, std::vector<Job>& jobs, const StopSignals& signals) {
  ProgressBar bar;
  std::optional<int> stopped_by;
  std::optional<std::string> told;
  for (Job& job : jobs) {
    while (!is_finished(job.state)) {
      if (const auto signal = signals.wait({})) {
        if (stopped_by) return stopped_by;
        stopped_by = signal;
        cancel_all(client, jobs);
      }
      job = await(client, job);
      if (is_finished(job.state)) break;
      if (job.waiting_for && std::exchange(told, job.waiting_for) != job.waiting_for)
        print_message("{} on {} is waiting. {}", job.id, job.device_id,
                      job.waiting_for.value_or(""));
      double done = 0;
      for (const Job& each : jobs) done += is_finished(each.state) ? 1 : each.progress.fraction;
      bar.show(done / static_cast<double>(jobs.size()),
               job.progress.step.value_or(std::string(name_of(job.state))));
    }
  }
  return stopped_by;
}

std::string format_jobs(Client& client, const std::vector<Job>& jobs, Format format, bool as_list,
                        const analysis::Policy& policy) {
  if (format == Format::json) {
    return (as_list ? to_json(Page<Job>{jobs}, 2) : to_json(jobs.front(), 2)) + "\n";
  }
  std::vector<Run> runs;
  for (const Job& job : jobs) std::ranges::move(runs_of_job(client, job), std::back_inserter(runs));
  if (format == Format::csv) return to_csv(runs);
  std::vector<std::string> reports(runs.size());
  std::ranges::transform(runs, reports.begin(), [&](const Run& run) {
    return format_run(run, analysis::describe_against_expected(run, policy));
  });
  return join(reports, "\n");
}

void print_run_verdict(Client& client, const Run& run) {
  RunVerdict verdict;
  try {
    verdict = client.fetch<RunVerdict>({.path = "/api/v1/runs/:id/verdict", .id = run.id});
  } catch (const Problem&) {
    return;  // The token may not read runs, or the service may be older.
  }
  print_line("Verdict on {}: {}. {}", run.device.id,
             verdict.rating == Rating::cant_tell ? "can't tell" : name_of(verdict.rating),
             verdict.summary);
}

// Good-looking results must not pass for a healthy device, so this tells of any open findings.
void warn_if_sick(Client& client, const std::string& device_id) {
  DeviceHealth verdict;
  try {
    verdict = client.device(device_id).verdict;
  } catch (const Problem&) {
    return;  // A token may be allowed to submit jobs, but not to read devices.
  }
  if (!analysis::has_finding(verdict)) return;
  print_message("The health of {} is {}. {}", device_id, name_of(verdict.health),
                analysis::describe_verdict(verdict.reasons, verdict.action, verdict.advice));
}

// Returns false if a result is lost.
bool report_all(HubReporter& reporter, Client& client, const std::vector<Job>& jobs,
                Seconds timeout) {
  const auto deadline = deadline_in(timeout);
  try {
    for (const Job& job : jobs) {
      if (job.host) continue;  // Its own node reports it.
      if (job.run) {
        for (const Run& run : runs_of_job(client, job))
          reporter.report({run.device}, {&run, 1}, deadline);
      } else if (job.state == JobState::failed) {
        reporter.report({client.device(job.device_id).device}, {}, deadline);
      }
    }
    return true;
  } catch (const Problem& problem) {
    print_message("{}", reporter.undelivered(problem.what()));
    return !reporter.is_ephemeral();
  }
}

}  // namespace

int run_command(const Invocation& args) {
  if (args.has("kernel")) return run_kernel_command(args);
  for (const char* name : {"kernel-name", "elements-per-thread"}) {
    if (args.has(name)) throw invalid(args.source(name), "needs --kernel FILE.");
  }
  const JobRequest request = job_request(args);
  const Format format = output_format(args);
  const std::optional<Hub> hub = configured_hub(args);
  const auto client = connect(args);
  const bool through_hub = may_be_for_nodes(args, request);
  std::vector<std::optional<std::string>> devices;
  if (!through_hub) devices = client->resolve(request.device);

  const StopSignals signals;  // Until here there was nothing to cancel.
  HubJobs submitted = through_hub ? submit_through_hub(*client, args, request)
                                  : HubJobs{submit_all(*client, request, devices)};
  std::vector<Job>& jobs = submitted.jobs;
  const std::optional<int> signal = follow(*client, jobs, signals);

  const bool as_list = request.device == "all" || selects_devices(args);
  print_result(format_jobs(*client, jobs, format, as_list, service_options(args).policy));
  for (const Job& job : jobs) {
    if (!job.error) continue;
    print_message("{} on {} did not succeed ({}). {}", job.id, job.device_id,
                  name_of(job.error->code), job.error->detail);
  }
  if (!signal) {
    for (const Job& job : jobs) {
      if (job.run && format == Format::table) print_run_verdict(*client, *job.run);
      warn_if_sick(*client, job.device_id);
    }
  }
  bool is_kept = true;
  if (hub) {
    HubReporter reporter(*client, *hub);
    is_kept = report_all(reporter, *client, jobs, signal ? kTimeToReportIfStopped : kTimeToReport);
  }
  if (is_kept && !submitted.has_left_out &&
      std::ranges::all_of(jobs, [](const Job& job) { return job.state == JobState::succeeded; })) {
    return 0;
  }
  return signal ? 128 + *signal : 1;
}

}  // namespace vecbench::cli
