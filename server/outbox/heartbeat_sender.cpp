#include "server/outbox/heartbeat_sender.h"

#include <algorithm>
#include <utility>

#include "engine/telemetry/sensors.h"
#include "schema/util/problem.h"
#include "server/analysis/xids.h"
#include "server/store/heartbeats.h"
#include "server/store/upstream.h"

namespace vecbench {
namespace {

constexpr Seconds kTimeForHub{20};

const std::string& id_of(const DeviceHeartbeat& beat) { return beat.device.id; }

bool is_fault_xid(int number) {
  return std::ranges::any_of(analysis::xid_catalogue(), [&](const analysis::Xid& xid) {
    return xid.number == number && xid.severity == analysis::XidSeverity::fault;
  });
}

// Whatever Retry-After says, a node must not wait until the hub takes it for silent.
Seconds longest_pause(const Heartbeat& heartbeat) {
  return std::max(Seconds(60), 3 * heartbeat.interval.value_or(Seconds::zero()));
}

}  // namespace

HeartbeatSender::HeartbeatSender(Service& service, const Scheduler& scheduler, Hub hub,
                                 const HeartbeatOptions& options, HubJobRunner* jobs)
    : service_(service),
      scheduler_(scheduler),
      hub_(std::move(hub)),
      reader_(service, scheduler, hub_.node, options),
      jobs_(jobs) {}

void HeartbeatSender::beat(const std::stop_token& stop) {
  Heartbeat before = std::exchange(last_, take_readings(stop));
  // Readings that a stop cut short must not be repeated to the hub: they look like a driver's
  // failure.
  if (stop.stop_requested() && !before.devices.empty()) {
    service_.liveness.record_local(std::exchange(last_, std::move(before)));
    return;
  }
  std::vector<Finding> faults;
  try {
    service_.liveness.record_local(last_);
    faults = find_faults(last_);
    add_refused_runs(last_, faults);
  } catch (const Problem&) {
    // The heartbeat is sent even so, or a node with a full disk would look silent.
    send({}, stop);
    throw;
  }
  send(faults, stop);
}

void HeartbeatSender::send(const std::vector<Finding>& faults, const std::stop_token& stop) {
  add_undelivered_xids(last_);
  if (Clock::now() < not_before_) return;
  if (jobs_ != nullptr) jobs_->add_reports(last_);
  HeartbeatReply reply;
  try {
    if (faults.empty()) {
      reply = hub_.post_heartbeat(last_, {kTimeForHub, stop});
    } else {
      const auto resolve = std::bind_front(&FindingService::change, &service_.findings);
      reply = hub_.sync_faults(last_, faults, resolve, {kTimeForHub, stop});
    }
  } catch (const http::ErrorResponse& error) {
    not_before_ = deadline_in(std::min(error.retry_after(), longest_pause(last_)));
    throw;
  }
  undelivered_xids_.clear();
  if (jobs_ != nullptr) jobs_->receive(reply);
}

void HeartbeatSender::add_refused_runs(Heartbeat& heartbeat, const std::vector<Finding>& faults) {
  service_.database.read([&](store::Connection& db) {
    const auto is_in_refused_run = [&](const FaultEvent& event) {
      return event.run_id && store::is_refused(db, *event.run_id);
    };
    for (DeviceHeartbeat& beat : heartbeat.devices) {
      beat.refused_runs = store::refused_runs_of(db, beat.device.id);
      if (!beat.refused_runs) continue;
      beat.refused_runs->shows_fault = std::ranges::any_of(faults, [&](const Finding& fault) {
        return fault.device_id == beat.device.id &&
               std::ranges::any_of(fault.evidence.events, is_in_refused_run);
      });
    }
  });
}

void HeartbeatSender::add_undelivered_xids(Heartbeat& heartbeat) {
  for (DeviceHeartbeat& beat : heartbeat.devices) {
    if (!beat.readings.telemetry) continue;
    Telemetry& reading = *beat.readings.telemetry;
    std::set<int>& kept = undelivered_xids_[beat.device.id];
    if (!kept.empty()) add_xids(reading, std::vector(kept.begin(), kept.end()));
    // A fault is stored here, and reaches the hub by itself, with the time at which it happened.
    for (const int xid : reading.xids.value_or(std::vector<int>())) {
      if (!is_fault_xid(xid)) kept.insert(xid);
    }
  }
}

void HeartbeatSender::leave(Seconds timeout) {
  last_.leaving = true;
  if (!last_.devices.empty()) hub_.post_heartbeat(last_, {timeout});
}

// The last heartbeat is repeated with its own time, so that no hub counts its readings twice.
void HeartbeatSender::announce_stop(Seconds timeout) {
  last_.stopping = true;
  if (!last_.devices.empty()) hub_.post_heartbeat(last_, {timeout});
}

Heartbeat HeartbeatSender::take_readings(const std::stop_token& stop) {
  Heartbeat heartbeat = reader_.read(stop);
  heartbeat.ephemeral = hub_.is_ephemeral;
  heartbeat.labels = hub_.labels;
  if (heartbeat.devices.empty() && !heartbeat.problem) {
    const Device cpu = service_.inventory.with_cpu({}).back().device;
    heartbeat.devices.push_back(
        {.device = cpu, .readings = {.skipped = scheduler_.last_skipped(cpu.id)}});
  }
  // The hub would take the node for silent if its heartbeats ended with its last command.
  const Device node = service_.inventory.node();
  if (!service_.inventory.commands_of(node).empty() || service_.database.read([&](auto& db) {
        const auto earlier = store::find_heartbeat(db, node.id);
        return earlier && earlier->last.interval;
      })) {
    heartbeat.devices.push_back(
        {.device = node, .readings = {.skipped = scheduler_.last_skipped(node.id)}});
  }
  for (DeviceHeartbeat& beat : heartbeat.devices)
    beat.commands = service_.inventory.commands_of(beat.device);
  return heartbeat;
}

std::vector<Finding> HeartbeatSender::find_faults(Heartbeat& heartbeat) {
  std::vector<Finding> faults = service_.findings.faults_on(hub_.node);
  for (const Finding& finding : faults) {
    if (std::ranges::count(heartbeat.devices, finding.device_id, id_of) > 0) continue;
    heartbeat.devices.push_back(
        {.device = service_.device_queries.device(finding.device_id).device, .present = false});
  }
  return faults;
}

}  // namespace vecbench
