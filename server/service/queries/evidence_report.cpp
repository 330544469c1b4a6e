#include <algorithm>
#include <set>
#include <tuple>

#include "schema/embedded.h"
#include "server/analysis/problem_health.h"
#include "server/service/queries/device_queries.h"
#include "server/store/faults.h"
#include "server/store/findings.h"

namespace vecbench {
namespace {

constexpr std::size_t kNewestRuns = 1000;

// Adds the runs that the findings name, and the one before each onset for comparison. Hundreds of
// findings may share a run, so each is loaded only if the report lacks it.
void add_runs_of_findings(store::Connection& db, EvidenceReport& report) {
  std::set<std::optional<std::string>> ids;
  std::set<Timestamp> onsets;
  for (const Finding& finding : report.findings) {
    ids.insert({finding.first_run_id, finding.last_run_id});
    for (const FaultEvent& event : finding.evidence.events) ids.insert(event.run_id);
    onsets.insert(finding.first_seen_at);
  }
  for (const Timestamp onset : onsets)
    ids.insert(store::id_of_run_before(db, report.device.device.id, onset));
  for (const Run& run : report.runs) ids.erase(run.id);
  for (const auto& id : ids) {
    if (auto run = id ? store::find_run(db, *id) : std::nullopt)
      report.runs.push_back(std::move(*run));
  }
}

EvidenceReport evidence_report_of(store::Connection& db, const DeviceRecord& record) {
  const std::string& id = record.device.id;
  EvidenceReport report{.exported_at = now(),
                        .vecbench = std::string(embedded::version()),
                        .serial = record.device.serial,
                        .device = record,
                        .hosts = store::host_periods_of(db, id),
                        .findings = store::all_findings(db, {.device_id = id}),
                        .counters = store::list_counters(db, id),
                        .runs = store::list_runs(db, {.device_id = id}, {kNewestRuns}).items};
  for (Finding& finding : report.findings) analysis::set_health(finding, record.verdict);
  for (const HostPeriod& period : report.hosts) report.runs_total += period.runs;
  for (const FindingKind kind : kFaultKinds)
    std::ranges::move(store::list_faults(db, id, kind), std::back_inserter(report.faults));
  std::ranges::stable_sort(report.faults, {}, &FaultEvent::at);

  add_runs_of_findings(db, report);
  std::vector<Run>& runs = report.runs;
  std::ranges::sort(runs, {}, [](const Run& run) { return std::tie(run.started_at, run.id); });
  // The newest run may have failed before it read the serial number.
  for (auto run = runs.rbegin(); run != runs.rend() && !report.serial; ++run)
    report.serial = run->device.serial;
  return report;
}

}  // namespace

EvidenceReport DeviceQueries::evidence_report(const std::string& name) {
  const DeviceRecord record = device(name);
  return database_.read([&](auto& db) { return evidence_report_of(db, record); });
}

}  // namespace vecbench
