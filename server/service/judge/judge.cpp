#include "server/service/judge/judge.h"

#include <algorithm>
#include <utility>

#include "schema/model/health_suite.h"
#include "schema/util/quantile.h"
#include "server/analysis/liveness.h"
#include "server/analysis/no_pass.h"
#include "server/analysis/slow_links.h"
#include "server/service/judge/acceptances.h"
#include "server/service/judge/degradations.h"
#include "server/service/judge/faults.h"
#include "server/service/judge/notification_device.h"
#include "server/service/judge/notifications.h"
#include "server/service/judge/outliers.h"
#include "server/service/judge/reading_findings.h"
#include "server/service/judge/regressions.h"
#include "server/service/judge/retests.h"
#include "server/service/judge/silences.h"
#include "server/service/judge/slow_links.h"
#include "server/store/degradations.h"
#include "server/store/findings.h"
#include "server/store/implausible_figures.h"
#include "server/store/incidents.h"
#include "server/store/postponed.h"
#include "server/store/readings.h"

namespace vecbench {
namespace {

constexpr int kMinRunsForNoise = 10;
// An accepted `degraded` finding covers all of its symptoms, so no checkpoint is left valid.
constexpr ReplayRequest kWholeReplay{Timestamp(), true};

// Returns nullopt if the series has no eligible run.
std::optional<store::SeriesState> series_state_of(FindingWriter& writer,
                                                  const store::SeriesRow& series,
                                                  const analysis::Detector& detector) {
  if (detector.recent_runs.empty()) return std::nullopt;
  const analysis::SpeedScale scale(series.key);
  const Run& run = writer.run(detector.recent_runs.back().run);
  const std::vector<double>& speeds = detector.speeds;
  // A future date is replaced by the present, or the series would never go stale.
  const Timestamp dated = detector.recent_runs.back().time;
  store::SeriesState state{
      .device_id = series.device_id,
      .measured_at = dated > latest_plausible_time() ? now() : dated,
      .is_health = is_health_run(run),
      .latest = speeds.back(),
      .unconfirmed_change = detector.unconfirmed_change(),
      .driver = run.environment.driver,
      .affects_health = series.traits.affects_health && !analysis::is_no_pass(run, series.key)};
  const auto baseline = detector.baseline();
  if (baseline && baseline->runs >= kMinRunsForNoise) state.noise = baseline->total_noise();
  if (const auto normal = detector.open.empty() ? baseline : detector.normal.baseline()) {
    state.baseline = normal->centre;
    state.baseline_noise = normal->total_noise();
  }

  // Peers judge a device by the best of its last three runs, so that a dip makes no outlier. During
  // a regression they use the level before it, so that one problem is one finding.
  state.position = {series.seq, std::ranges::max(speeds), median(speeds)};
  if (!detector.open.empty())
    state.position.level = std::max(state.position.level, detector.open.front().episode.from);

  set_references(writer, series, run, state);
  return state;
}

void save_former_drivers(FindingWriter& writer, const store::SeriesRow& series,
                         const DetectorPass& pass,
                         const std::optional<store::SeriesState>& before) {
  const analysis::SpeedScale scale(series.key);
  std::optional<std::string> driver;
  double speed = 0;
  if (pass.is_incremental && before) {
    std::tie(driver, speed) = std::tie(before->driver, before->latest);
  } else if (pass.start) {
    for (const store::EligiblePoint& point : store::eligible_points_backwards(
             writer.db, series, [](const auto&) { return false; },
             *pass.start + Timestamp::duration(1))) {
      driver = point.driver;
      speed = scale.speed(point.figure);
    }
  }
  for (const store::EligiblePoint& point : pass.points) {
    if (driver && point.driver != driver)
      store::save_former_driver(writer.db, series.seq, *driver, speed);
    driver = point.driver;
    speed = scale.speed(point.figure);
  }
}

}  // namespace

void Judge::run_stored(const Run& run, store::InsertedRun stored) {
  writer_.borrow_run(stored.seq, run);
  record_retest_passes(writer_.db, run, stored);
  for (store::NewPoint& point : stored.points) {
    if (!point.eligible) continue;
    ChangedSeries& changes = series_[point.series.seq];
    changes.series = std::move(point.series);
    changes.new_points.push_back(std::move(*point.eligible));
  }
  devices_[run.device.id].new_runs.push_back(stored.seq);
  if (auto reading = run.excluded ? std::nullopt : analysis::reading_of(run))
    readings_[run.device.id].readings.push_back(std::move(*reading));
  if (const FaultChanges faults = store_faults(writer_, run, stored.seq); faults.any())
    faults_[run.device.id].merge(faults);

  if (stored.device.retired_at && run.started_at > stored.device.retired_at)
    reinstate(run.device.id);
  if (stored.device.has_moved) device_moved(run.device.id);
  if (stored.device.has_other_peak) check_figures(run.device.id);
  if (stored.device.is_better_known) find_peers_again(run.device.id);
  const auto silent = store::find_if_silent(writer_.db, run.device.id);
  if (silent &&
      analysis::is_sign_of_life(run, silent->last, silent->silent_since.value_or(Timestamp())))
    end_silence(run.device.id);
}

void Judge::run_changed(const Run& run) {
  writer_.forget_cached_runs();
  rejudge(run.device.id, store::series_of_run(writer_.db, store::run_seq(writer_.db, run.id)),
          {run.started_at});
}

void Judge::finish_replay(const store::ReplaySubject& subject) {
  const auto since = store::find_deferred_replay(writer_.db, subject);
  if (!since) return;
  store::delete_deferred_replay(writer_.db, subject);
  (subject.series ? series_[*subject.series].replay : devices_[subject.device_id].replay)
      .merge({since, true});
}

void Judge::rejudge(const std::string& device_id, const std::vector<std::int64_t>& series,
                    const ReplayRequest& replay) {
  for (const std::int64_t seq : series) series_[seq].replay.merge(replay);
  devices_[device_id].replay.merge(replay);
  readings_[device_id].needs_replay = true;
  faults_[device_id].needs_replay = true;
}

void Judge::check_figures(const std::string& device_id) {
  const std::vector<std::int64_t> changed = store::check_figures(writer_.db, device_id);
  if (!changed.empty()) rejudge(device_id, changed, {Timestamp()});
}

void Judge::find_peers_again(const std::string& device_id) {
  for (const std::int64_t seq : store::series_measured_since(
           writer_.db, device_id, time_from_now(-writer_.policy.stale_after)))
    series_.try_emplace(seq);
}

void Judge::fault_seen(const store::FaultSource& source, const analysis::Fault& fault) {
  faults_[source.device_id].added.push_back(store::insert_fault(writer_.db, source, fault));
}

void Judge::finding_changed(const Finding& finding) {
  writer_.save(finding, true);
  if (analysis::reading_rule_of(finding) != nullptr) {
    reading_finding_changed(writer_, finding);
    return;
  }
  if (finding.kind == FindingKind::device_fault && !is_open(finding.state))
    clear_xid_warnings(writer_, finding);
  if (finding.state != FindingState::accepted) return;
  if (finding.kind == FindingKind::degraded) {
    store::set_symptoms_accepted(writer_.db, finding, true);
    devices_[finding.device_id].replay.merge(kWholeReplay);
  }
  if (!finding.series_id) return;
  series_[*finding.series_id].merge({.accepted_through = finding.settled_through});
  const analysis::SpeedScale scale(finding.series.value_or(SeriesKey()));
  store::set_accepted(writer_.db, *finding.series_id,
                      scale.speed(finding.evidence.level.value_or(1)));
}

void Judge::undo_acceptance(Finding finding, bool with_incident) {
  incidents_.acceptance_undone(finding, with_incident);
  if (analysis::reading_rule_of(finding) != nullptr) {
    finding.state = FindingState::open;
    finding.settled_through.reset();
    if (!with_incident) finding.incident_id.reset();
    // Webhooks have heard that it closed, so it counts as not sent.
    store::set_notification_suppressed(writer_.db, finding.id, true);
    finding_changed(finding);
    return;
  }
  if (finding.series_id) series_[*finding.series_id].replay.merge({finding.settled_through, true});
  if (finding.kind == FindingKind::degraded) devices_[finding.device_id].replay.merge(kWholeReplay);
  withdraw_acceptance(writer_, std::move(finding));
}

std::vector<std::int64_t> Judge::heartbeat_received(const Heartbeat& heartbeat,
                                                    const DeviceHeartbeat& beat,
                                                    const LastHeartbeat& before) {
  const FaultChanges faults = store_faults(writer_, beat, heartbeat.sent_at, before);
  if (faults.any()) faults_[beat.device.id].merge(faults);
  IdleReadings given = beat.readings;
  // A service that used to read the sensors has failed to. A one-off command never reads them.
  if (!given.telemetry && heartbeat.interval && before.readings.telemetry)
    given.telemetry.emplace();
  auto reading = beat.present ? analysis::reading_of(given, heartbeat.sent_at) : std::nullopt;
  if (!reading) return faults.added;
  reading->is_from_service = heartbeat.interval.has_value();
  readings_[beat.device.id].merge({{std::move(*reading)}, store::newest_reading({}, before)});
  return faults.added;
}

void Judge::begin_silence(const std::string& device_id, Timestamp last_heartbeat) {
  store::set_silent(writer_.db, device_id, last_heartbeat);
  silences_changed_.insert(device_id);
}

void Judge::end_silence(const std::string& device_id) {
  store::clear_silent(writer_.db, device_id);
  silences_changed_.insert(device_id);
}

void Judge::device_moved(const std::string& device_id) {
  // The new host has promised no heartbeats yet.
  store::clear_deadline(writer_.db, device_id);
  // If it stays silent, its finding is opened or postponed anew.
  if (store::drop_postponed_silence(writer_.db, device_id)) silences_changed_.insert(device_id);
  for (Finding& finding : store::all_findings(
           writer_.db, {.kind = FindingKind::device_fault, .device_id = device_id})) {
    const auto is_missing = [](const FaultEvent& event) { return event.code == kMissingCode; };
    if (finding.settled_through || !std::ranges::all_of(finding.evidence.events, is_missing))
      continue;
    const bool was_open = is_open(finding.state);
    finding.state = FindingState::resolved;
    finding.resolution = Resolution::recovered;
    finding.settled_through = finding.last_seen_at;
    writer_.save(finding, was_open);
  }
}

void Judge::retire(const std::string& device_id, const std::optional<std::string>& comment) {
  store::set_retired_at(writer_.db, device_id, now(), comment);
  for (const Finding& finding :
       store::all_findings(writer_.db, {.device_id = device_id, .only_open = true}))
    writer_.close(finding, Resolution::retired);
}

void Judge::reinstate(const std::string& device_id) {
  store::set_retired_at(writer_.db, device_id, std::nullopt, std::nullopt);
  // No run has changed, so the newest checkpoints will do.
  rejudge(device_id, store::series_of_device(writer_.db, device_id), {Timestamp::max(), true});
  silences_changed_.insert(device_id);
}

void Judge::merge(Judge other) {
  writer_.merge(std::move(other.writer_));
  for (auto& [seq, theirs] : other.series_) {
    ChangedSeries& changes = series_[seq];
    if (theirs.series) changes.series = std::move(theirs.series);
    changes.merge(std::move(theirs));
  }
  for (const auto& [device_id, theirs] : other.devices_) {
    DeviceChanges& changes = devices_[device_id];
    std::ranges::copy(theirs.new_runs, std::back_inserter(changes.new_runs));
    changes.replay.merge(theirs.replay);
  }
  for (auto& [device_id, theirs] : other.readings_) readings_[device_id].merge(std::move(theirs));
  for (const auto& [device_id, theirs] : other.faults_) faults_[device_id].merge(theirs);
  silences_changed_.merge(other.silences_changed_);
  incidents_.merge(std::move(other.incidents_));
}

void Judge::judge_series(std::int64_t seq, ChangedSeries changes, ChangedPositions& groups) {
  const store::SeriesRow series =
      changes.series ? std::move(*changes.series) : store::series_row(writer_.db, seq);
  const std::optional<DetectorPass> pass = run_detector(writer_, series, std::move(changes));
  if (!pass) return;
  record_regressions(writer_, series, *pass);
  const auto before = store::find_series_state(writer_.db, seq);
  save_former_drivers(writer_, series, *pass, before);
  auto state = series_state_of(writer_, series, pass->state.detector);
  state ? store::save_series_state(writer_.db, *state, before)
        : store::delete_series_state(writer_.db, seq);
  if (state && before) {
    state->position.accepted = before->position.accepted;
    state->position.open_outlier_pct = before->position.open_outlier_pct;
  }
  if (state && state->group) groups[*state->group].emplace(seq, state->position);
  if (before && before->group) {
    groups.try_emplace(*before->group);
    if (!state || !state->group) retract_outlier(writer_, seq);
  }
  writer_.trim_run_cache();
}

void Judge::decide() {
  ChangedPositions groups;
  std::vector<std::int64_t> links;
  for (auto& [seq, changes] : std::exchange(series_, {})) {
    if (!changes.series) changes.series = store::series_row(writer_.db, seq);
    if (changes.series && analysis::is_link_series(changes.series->key)) links.push_back(seq);
    judge_series(seq, std::move(changes), groups);
  }
  for (const auto& [group, changed] : groups) judge_outliers(writer_, group, changed);
  assign_slow_links(writer_, links);
  for (const auto& [device_id, changes] : std::exchange(faults_, {}))
    judge_faults(writer_, device_id, changes);
  for (const auto& [device_id, changes] : std::exchange(devices_, {})) {
    judge_degradations(writer_, device_id, changes.new_runs, changes.replay);
    incidents_.device_judged(device_id);
  }
  judge_readings(writer_, std::exchange(readings_, {}));
  for (const std::string& device_id : std::exchange(silences_changed_, {}))
    judge_silence(writer_, device_id);
  incidents_.update(writer_);
  queue_notifications(writer_);
  incidents_.finish(writer_.db);
  describe_queued_devices(writer_.db, writer_.policy);
}

}  // namespace vecbench
