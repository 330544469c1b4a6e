#include "server/service/queries/health_snapshot.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "server/analysis/speed.h"
#include "server/service/jobs/inventory.h"
#include "server/store/command_passes.h"
#include "server/store/findings.h"
#include "server/store/heartbeats.h"
#include "server/store/incident_changes.h"
#include "server/store/readings.h"
#include "server/store/reported_refusals.h"
#include "server/store/retests.h"
#include "server/store/series.h"
#include "server/store/shared_findings.h"

namespace vecbench {

using analysis::SlowdownSignature;

// Tells whether so many devices share a slowdown that it points to a common cause.
class SharedFindings::Slowdowns {
 public:
  explicit Slowdowns(store::Connection& db) : db_(db) {}

  bool is_shared(const SlowdownSignature& signature) {
    const auto [model, is_new] = devices_by_model_.try_emplace(signature.model);
    if (is_new) model->second = store::count_devices_of_model(db_, signature.model);
    // Only devices that lost at least half as much count: small slowdowns do not explain a large
    // one.
    const auto least = static_cast<int>(std::floor(-signature.change_pct.value_or(0) / 2));
    const auto cause = store::cause_group(signature);
    return analysis::is_widespread(model->second, count(store::benchmark_group(signature), least),
                                   cause ? count(*cause, least) : 0);
  }

 private:
  int count(const std::string& group, int least_drop) {
    const auto [drops, is_new] = drops_.try_emplace(group);
    if (is_new) drops->second = store::count_drops(db_, group);
    int total = 0;
    for (const auto& [drop, devices] : drops->second) total += drop >= least_drop ? devices : 0;
    return total;
  }

  store::Connection& db_;
  std::map<std::string, std::map<int, int>> drops_;  // By group.
  std::map<std::string, int> devices_by_model_;
};

// Tells whether so many hosts show a rule on readings that it must not fail their cards.
class SharedFindings::Readings {
 public:
  Readings(store::Connection& db, const analysis::Policy& policy) : db_(db), policy_(policy) {}

  bool is_shared(const analysis::OpenFinding& finding) {
    if (!shared_.contains(finding.id) && !all_read_.contains(finding.id)) look_up(finding);
    return shared_.contains(finding.id);
  }

 private:
  void look_up(const analysis::OpenFinding& finding) {
    const SlowdownSignature& signature = finding.signature;
    const int hosts = store::count_hosts_of_model(db_, signature.model);
    const auto limits = analysis::widespread_limits(hosts, policy_);
    if (++lookups_[{signature.benchmark, signature.model}] == kMaxLookups) {
      const auto onsets = store::list_onsets(db_, signature.benchmark, signature.model);
      for (const auto limit : limits) shared_.merge(analysis::widespread_findings(onsets, limit));
      for (const analysis::Onset& each : onsets) all_read_.insert(each.finding_id);
      return;
    }
    int devices = 0;
    for (const auto& [drop, count] : store::count_drops(db_, store::benchmark_group(signature)))
      devices += count;
    for (const auto limit : limits) {
      if (devices < limit.hosts || shared_.contains(finding.id)) continue;
      shared_.merge(
          analysis::widespread_findings(store::list_onsets_near(db_, finding, limit), limit));
    }
  }

  // For more findings of one rule and model than a node has, it is cheaper to read all of them
  // once.
  static constexpr int kMaxLookups = 16;

  store::Connection& db_;
  const analysis::Policy& policy_;
  std::map<std::pair<std::string, std::string>, int> lookups_;  // By rule and model.
  std::set<std::string> shared_;                                // Finding ids.
  std::set<std::string> all_read_;  // Those whose rule and model were read whole.
};

SharedFindings::SharedFindings(store::Connection& db, const analysis::Policy& policy)
    : db_(db),
      slowdowns_(std::make_unique<Slowdowns>(db)),
      readings_(std::make_unique<Readings>(db, policy)) {}

SharedFindings::~SharedFindings() = default;

bool SharedFindings::is_shared(const analysis::OpenFinding& finding) {
  const analysis::Rule* rule =
      finding.series ? nullptr : analysis::find_rule(finding.signature.benchmark);
  if (rule != nullptr && rule->judges_readings()) {
    return !rule->is_hardware_fault && finding.health == HealthStatus::failing &&
           (is_partly_accepted(finding) || readings_->is_shared(finding));
  }
  if (!finding.series && finding.kind != FindingKind::degraded) return false;
  return is_partly_accepted(finding) || slowdowns_->is_shared(finding.signature);
}

bool SharedFindings::is_partly_accepted(const analysis::OpenFinding& finding) {
  if (!finding.incident_id) return false;
  const auto [known, is_new] = partly_accepted_.try_emplace(*finding.incident_id);
  if (is_new) {
    const auto change = store::find_incident_change(db_, known->first);
    known->second = change && (change->is_undo || change->patch.state == FindingState::accepted);
  }
  return known->second;
}

namespace {

// A slowdown is shared if the `degraded` finding that explains it is.
void share_with_members(std::vector<analysis::OpenFinding>& findings) {
  for (analysis::OpenFinding& each : findings) {
    if (!each.primary_id || !each.series) continue;
    const auto primary = std::ranges::find(findings, *each.primary_id, &analysis::OpenFinding::id);
    if (primary != findings.end() && !primary->series && primary->is_shared) each.is_shared = true;
  }
}

auto retest_needs_by_device(store::Connection& db, const store::DeviceIds& devices) {
  std::map<std::string, std::vector<analysis::RetestNeed>> needs;
  for (store::Retest& retest : store::pending_retests(db, devices))
    needs[retest.device_id].push_back(std::move(retest.need));
  return needs;
}

// Ignores future times, which were stored while this machine's clock was far ahead.
std::optional<Timestamp> newest_measured_at(std::span<const store::LatestPoint> points) {
  const Timestamp limit = latest_plausible_time();
  std::optional<Timestamp> newest;
  for (const store::LatestPoint& point : points) {
    if (point.affects_health && point.measured_at <= limit && point.measured_at > newest)
      newest = point.measured_at;
  }
  return newest;
}

}  // namespace

HealthSnapshot::HealthSnapshot(store::Connection& db, const analysis::Policy& policy,
                               const store::DeviceIds& devices, SharedFindings* shared,
                               WithFigures with_figures)
    : policy_(policy) {
  SharedFindings own(db, policy);
  for (analysis::OpenFinding& finding : store::list_open_findings(db, devices)) {
    finding.is_shared = (shared != nullptr ? *shared : own).is_shared(finding);
    if (finding.series) slow_series_.insert(*finding.series);
    auto& findings = evidence_[finding.signature.device_id].findings;
    findings.push_back(std::move(finding));
  }
  for (auto& [device_id, evidence] : evidence_) share_with_members(evidence.findings);
  for (store::UnconfirmedSymptom& symptom : store::list_unconfirmed_symptoms(db, devices))
    evidence_[symptom.device_id].unconfirmed_symptoms.push_back(std::move(symptom.summary));
  for (const auto& [device_id, overdue] : store::list_silent(db, devices))
    evidence_[device_id].overdue = overdue;
  for (const auto& [device_id, time] : store::last_command_passes(db, devices))
    evidence_[device_id].command_passed_at = time;
  for (auto& [device_id, refused] : store::list_reported_refusals(db, devices))
    evidence_[device_id].refused_runs = std::move(refused);
  for (const auto& [device_id, needs] : retest_needs_by_device(db, devices))
    evidence_[device_id].retest = analysis::retest_reason(device_id, needs);
  for (analysis::OpenFinding& finding :
       store::list_open_findings(db, devices, store::WhichFindings::closed_by_retiring)) {
    auto& findings = closed_by_retiring_[finding.signature.device_id];
    findings.push_back(std::move(finding));
  }
  if (with_figures == WithFigures::no && devices) {
    load_only_needed_points(db, *devices);
  } else {
    latest_points_.load(db, devices);
  }
  for (const auto& [device_id, points] : latest_points_.by_device()) {
    for (const store::LatestPoint& point : points) {
      if (!point.unconfirmed_change || !point.affects_health ||
          point.measured_at != newest_measured_at(points))
        continue;
      evidence_[std::string(device_id)].unconfirmed_changes.push_back(
          {store::series_row(db, point.series).key,
           analysis::change_pct(*point.unconfirmed_change)});
    }
  }
}

// Only a slowdown or an unconfirmed change is judged by the exact time of the newest run. For the
// other devices it is enough to know that a run is recent.
void HealthSnapshot::load_only_needed_points(store::Connection& db,
                                             const std::vector<std::string>& devices) {
  std::vector<std::string> needed = store::devices_with_unconfirmed_changes(db, devices);
  for (const auto& [device_id, evidence] : evidence_) {
    if (std::ranges::any_of(evidence.findings, is_slowdown, &analysis::OpenFinding::kind))
      needed.push_back(device_id);
  }
  for (const auto& [device_id, findings] : closed_by_retiring_) needed.push_back(device_id);
  latest_points_.load(db, needed);
  const auto fresh = std::chrono::duration_cast<Timestamp::duration>(policy_.stale_after);
  recent_times_ =
      store::recent_measurement_times(db, devices, now_ - fresh, latest_plausible_time());
}

std::span<const analysis::OpenFinding> HealthSnapshot::findings_of(
    const std::string& device_id) const {
  const auto found = evidence_.find(device_id);
  if (found == evidence_.end()) return {};
  return found->second.findings;
}

int HealthSnapshot::refused_runs_of(const std::string& device_id) const {
  const auto found = evidence_.find(device_id);
  return found == evidence_.end() ? 0 : found->second.refused_runs.value_or(RefusedRuns()).count;
}

DeviceHealth HealthSnapshot::of(const std::string& device_id) const {
  const auto found = evidence_.find(device_id);
  auto evidence = found == evidence_.end() ? analysis::HealthEvidence() : found->second;
  if (const auto closed = closed_by_retiring_.find(device_id); closed != closed_by_retiring_.end())
    std::ranges::copy(closed->second, std::back_inserter(evidence.findings));
  evidence.measured_at = newest_measured_at(latest_points_of(device_id));
  if (const auto recent = recent_times_.find(device_id);
      !evidence.measured_at && recent != recent_times_.end())
    evidence.measured_at = recent->second;
  evidence.is_node = is_node_id(device_id);
  return analysis::health_of(evidence, now_, policy_);
}

}  // namespace vecbench
