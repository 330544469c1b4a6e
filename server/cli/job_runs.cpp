#include "server/cli/job_runs.h"

#include <algorithm>

#include "server/service/jobs/inventory.h"

namespace vecbench::cli {

std::vector<Run> runs_of_job(Client& client, const Job& job) {
  if (!job.run) return {};
  const Run& own = *job.run;
  if (!own.command || !is_node_id(job.device_id)) return {own};
  std::vector<Run> runs;
  try {
    runs = client.list<Run>(
        "/api/v1/runs", {{"benchmark", *own.command},
                         {"since", format_time(own.started_at)},
                         {"until", format_time(own.started_at + std::chrono::milliseconds(1))}});
  } catch (const Problem& problem) {
    // A token may be allowed to submit jobs, but not to read runs.
    if (problem.kind() != ProblemKind::forbidden) throw;
  }
  std::erase_if(runs, [&](const Run& run) { return run.job_id != job.id || run.id == own.id; });
  runs.push_back(own);
  std::ranges::reverse(runs);  // The list has the run that was stored last first.
  return runs;
}

}  // namespace vecbench::cli
