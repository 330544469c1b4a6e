#include "server/analysis/liveness.h"

#include <algorithm>

#include "server/analysis/faults.h"

namespace vecbench::analysis {
namespace {

// This allows for a slow delivery, and for clocks that differ a little.
constexpr std::chrono::minutes kLongestDelay{15};

std::optional<Telemetry> without_load(std::optional<Telemetry> sensors) {
  if (!sensors) return sensors;
  sensors->sm_clock_mhz = sensors->memory_clock_mhz = sensors->pstate = std::nullopt;
  sensors->temperature_c = sensors->memory_temperature_c = sensors->power_w = std::nullopt;
  sensors->pcie_generation = sensors->pcie_width = sensors->other_processes = std::nullopt;
  sensors->throttle_reasons.reset();
  sensors->xids.reset();  // Those that matter are stored as faults, or in a rule's tracker.
  return sensors;
}

}  // namespace

bool is_about_now(Timestamp time, const LastHeartbeat& last) {
  const auto is_near = [](Timestamp each) {
    return std::chrono::abs(now() - each) <= kLongestDelay;
  };
  return is_near(time) || (last.sent_at && is_near(time + (last.received_at - *last.sent_at)));
}

bool is_sign_of_life(const Heartbeat& heartbeat, const LastHeartbeat& last) {
  // An ephemeral node is a new machine each time, so nothing is known about its clock.
  if (last.ephemeral) return !heartbeat.leaving;
  const Timestamp previous = std::min(last.sent_at.value_or(last.received_at), last.received_at);
  return heartbeat.sent_at >= previous && is_about_now(heartbeat.sent_at, last);
}

bool is_sign_of_life(const Run& run, const LastHeartbeat& last, Timestamp silent_since) {
  if (last.ephemeral) return run.started_at > silent_since;
  // A run from before the first missed heartbeat says nothing about the silence.
  const Timestamp ended_at = run.finished_at.value_or(run.started_at);
  return ended_at - silent_since > last.interval.value_or(Seconds()) &&
         is_about_now(ended_at, last);
}

std::optional<Timestamp> end_of_reboot_grace(const LastHeartbeat& last, Timestamp silent_since,
                                             Seconds grace) {
  // A clock that has gone far back must not prolong the grace.
  if (!last.stopping || std::chrono::abs(now() - silent_since) >= grace) return std::nullopt;
  return silent_since + std::chrono::duration_cast<Timestamp::duration>(grace);
}

bool is_steady(const LastHeartbeat& beat, const LastHeartbeat& last) {
  const auto skip_reason = [](const LastHeartbeat& each) {
    return each.readings.skipped.value_or(SkippedRun()).reason;
  };
  if (beat.accepts_jobs != last.accepts_jobs || beat.commands != last.commands) return false;
  return beat.interval == last.interval && beat.ephemeral == last.ephemeral &&
         beat.version == last.version && beat.stopping == last.stopping &&
         beat.readings.driver == last.readings.driver && skip_reason(beat) == skip_reason(last) &&
         without_load(beat.readings.telemetry) == without_load(last.readings.telemetry);
}

bool is_same_kind_of_fault(const FaultEvent& one, const FaultEvent& other) {
  return one.code == other.code && rule_of(one) == rule_of(other);
}

bool is_new_fault(const FaultEvent& event, const std::optional<FaultEvent>& earlier,
                  std::optional<Timestamp> cleared_through, Timestamp retired_at) {
  // A card that has been pulled is missing, as it should be.
  const bool is_known = event.code == kMissingCode || (earlier && earlier->at > cleared_through);
  return !is_known && event.at >= retired_at && event.at > cleared_through;
}

}  // namespace vecbench::analysis
