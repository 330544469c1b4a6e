#include "server/service/ingest/device_liveness.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engine/jobs/discovery.h"
#include "schema/util/text.h"
#include "server/analysis/liveness.h"
#include "server/service/findings/expected_state.h"
#include "server/service/map_to_vector.h"
#include "server/service/queries/health_snapshot.h"
#include "server/store/actions.h"
#include "server/store/devices.h"
#include "server/store/findings.h"
#include "server/store/postponed.h"
#include "server/store/reported_refusals.h"

namespace vecbench {
namespace {

constexpr int kMissesAllowed = 5;
// A batch is one transaction. A call leaves further silences to the next, so that it soon returns.
constexpr std::size_t kOverdueBatch = 256;
constexpr std::size_t kMaxOverduePerCall = 2048;
constexpr const char* kEphemeralComment = "Its node was ephemeral, and has gone.";

Seconds timeout_for(const Heartbeat& heartbeat, const analysis::Policy& policy) {
  const Seconds interval = heartbeat.interval.value_or(Seconds());
  const Seconds timeout = heartbeat.ephemeral
                              ? policy.retire_after
                              : policy.silent_after.value_or(kMissesAllowed * interval);
  // A node that keeps to its interval is never late, whatever the policy says.
  return std::max(timeout, 2 * interval);
}

// Whether a card that its node reports as absent has been retired or moved to another host.
bool was_removed_on_purpose(store::Connection& db, const DeviceHeartbeat& beat) {
  const auto known = beat.present ? std::nullopt : store::find_device(db, beat.device.id);
  return known && (known->retired || lower(known->device.host) != lower(beat.device.host));
}

// A failing device is not retired: it may still be in a machine, so an operator must see it.
bool may_retire(store::Connection& db, const std::string& id, const analysis::Policy& policy) {
  return HealthSnapshot(db, policy, std::vector{id}).of(id).health != HealthStatus::failing;
}

// Handles the report of a device that stays retired, after its faults have been stored. Returns
// whether one of them is of a new kind, for which it must return to the fleet.
bool note_retired_beat(store::Connection& db, const Heartbeat& heartbeat, const std::string& id,
                       Timestamp retired_at, std::span<const std::int64_t> new_faults,
                       const analysis::Policy& policy) {
  const Seconds timeout = heartbeat.interval ? timeout_for(heartbeat, policy) : policy.retire_after;
  store::set_in_service_until(db, id, time_from_now(timeout));
  // Faults are dated by the node's clock.
  const Timestamp since = heartbeat.sent_at - (now() - retired_at);
  constexpr FindingKind kKind = FindingKind::device_fault;
  return std::ranges::any_of(store::faults_at(db, new_faults, kKind), [&](const FaultEvent& event) {
    const auto earlier =
        store::find_earlier_fault(db, id, event.code, new_faults.front(),
                                  std::bind_front(analysis::is_same_kind_of_fault, event));
    return analysis::is_new_fault(event, earlier, store::faults_cleared_through(db, id, kKind),
                                  since);
  });
}

// An ephemeral node's device is silent too, in case someone puts it back.
void retire_ephemeral(Judge& judge, const std::string& id, Timestamp last_heartbeat) {
  judge.retire(id, kEphemeralComment);
  judge.begin_silence(id, last_heartbeat);
}

struct BeatOptions {
  bool has_deadline = true;
  bool must_write = false;  // Whether even a steady heartbeat goes to disk.
};

void save_beat(store::Connection& db, const Heartbeat& heartbeat, const DeviceHeartbeat& beat,
               const store::HeartbeatRow& before, const analysis::Policy& policy,
               BeatOptions options) {
  LastHeartbeat last{now(), heartbeat.interval, heartbeat.ephemeral, beat.readings,
                     heartbeat.sent_at};
  last.version = heartbeat.version;
  // A stopping service repeats its last heartbeat, and may overtake the original.
  last.stopping =
      heartbeat.stopping || (before.last.stopping && before.last.sent_at == heartbeat.sent_at);
  last.accepts_jobs = heartbeat.accepts_jobs;
  last.commands = beat.commands;
  // The error counts are kept for comparison with the next reading.
  std::optional<Telemetry>& sensors = last.readings.telemetry;
  if (const auto& old = before.last.readings.telemetry;
      old && (!sensors || !analysis::has_any_value(*sensors))) {
    sensors = {.ecc_uncorrected = old->ecc_uncorrected,
               .ecc_uncorrected_lifetime = old->ecc_uncorrected_lifetime,
               .remapped_rows = old->remapped_rows,
               .nvml_error = sensors ? sensors->nvml_error : std::nullopt};
  }
  const bool must_write = options.must_write || !analysis::is_steady(last, before.last);
  const auto timeout =
      options.has_deadline ? std::optional(timeout_for(heartbeat, policy)) : std::nullopt;
  store::save_heartbeat(db, beat.device.id, {std::move(last), timeout, must_write}, before);
}

// Whether the device's service has promised a heartbeat, and nobody has been told that it is
// missing.
bool awaits_service(store::Connection& db, const store::HeartbeatRow& row) {
  return row.last.interval &&
         (row.due_at || (row.silent_since && store::is_silence_postponed(db, row.device_id)));
}

void store_beat(store::Connection& db, Judge& judge, const Heartbeat& heartbeat,
                DeviceHeartbeat beat, const analysis::Policy& policy, BeatOptions options) {
  const std::string& id = beat.device.id;
  // Every `check` asks for the verdict on its node, which must not give each host one more device.
  if (beat.device.kind == DeviceKind::node && !heartbeat.interval && beat.faults.empty() &&
      beat.commands.empty() && !beat.refused_runs && !store::find_device(db, id))
    return;
  const auto before = store::find_heartbeat(db, id).value_or(store::HeartbeatRow());
  if (!beat.present) store::insert_new_device(db, beat.device);
  if (was_removed_on_purpose(db, beat))
    std::erase_if(beat.faults, [](const FaultEvent& event) { return event.code == kMissingCode; });
  store::DeviceUpdate update;
  const bool from_service = heartbeat.interval.has_value();
  if (beat.present) {
    update = store::update_device(db, {beat.device, heartbeat.labels, beat.readings.driver,
                                       heartbeat.sent_at, std::nullopt, from_service});
  }
  // A retired card sends heartbeats until it is removed, so those alone do not reinstate it.
  const bool is_back =
      update.retired_at && !heartbeat.leaving && (update.has_moved || before.last.ephemeral);
  if (is_back) judge.reinstate(id);
  if (update.has_moved) {
    judge.device_moved(id);
    options.must_write = true;  // The move has cleared the deadline that `before` still shows.
  }
  if (update.has_other_peak) judge.check_figures(id);
  const bool is_retired = update.retired_at && !is_back;
  const auto new_faults = judge.heartbeat_received(heartbeat, beat, before.last);
  if (!beat.present) return;
  if (is_retired && !heartbeat.leaving && analysis::is_about_now(heartbeat.sent_at, before.last) &&
      note_retired_beat(db, heartbeat, id, *update.retired_at, new_faults, policy))
    judge.reinstate(id);

  const bool stays_silent =
      before.silent_since && !analysis::is_sign_of_life(heartbeat, before.last);
  if (before.silent_since && !stays_silent) judge.end_silence(id);
  // A one-off command's heartbeat must not cancel the deadline that its node's service set.
  // A service's is saved even if it looks old, since the next may show that its clock has moved.
  const bool has_service = !update.has_moved && awaits_service(db, before);
  if (from_service || !has_service || beat.refused_runs)
    store::set_reported_refusals(db, id, beat.refused_runs);
  if (!from_service && (has_service || stays_silent)) return;
  save_beat(db, heartbeat, beat, before, policy, options);
  if (!is_retired && heartbeat.ephemeral && heartbeat.leaving && may_retire(db, id, policy))
    retire_ephemeral(judge, id, now());
}

std::vector<ClearedFaults> clearances_of(store::Connection& db, const DeviceHeartbeat& beat,
                                         Timestamp sent_at) {
  std::vector<ClearedFaults> cleared;
  const bool was_removed = was_removed_on_purpose(db, beat);
  for (const FindingKind kind : kFaultKinds) {
    const auto through =
        was_removed ? sent_at
                    : store::faults_cleared_through(db, beat.device.id, kind,
                                                    std::max(latest_plausible_time(), sent_at));
    if (through) cleared.push_back({kind, *through});
  }
  return cleared;
}

// Returns the devices whose deadlines a service's heartbeat renews.
std::vector<std::string> renewed_by(const Heartbeat& heartbeat) {
  std::vector<std::string> ids;
  for (const DeviceHeartbeat& beat : heartbeat.devices) {
    if (heartbeat.interval && beat.present) ids.push_back(beat.device.id);
  }
  return ids;
}

}  // namespace

void DeviceLiveness::receive(const Heartbeat& heartbeat) {
  const std::vector<std::string> ids = renewed_by(heartbeat);
  // A node that waits for our answer sends nothing more. Every timeout is at least two intervals,
  // so a wait of up to half of one does no harm.
  const auto late_from = deadline_in(heartbeat.interval.value_or(Seconds()) / 2);
  // While the disk fails, a node must be told so.
  const BeatOptions options{.has_deadline = heartbeat.interval || heartbeat.ephemeral,
                            .must_write = database_.storage_error().has_value()};
  delays_.add(ids);
  try {
    committer_.write([&](store::Connection& db, Judge& judge) {
      if (heartbeat.host && heartbeat.problem)
        store::set_node_problem(db, *heartbeat.host, *heartbeat.problem);
      for (const DeviceHeartbeat& beat : heartbeat.devices)
        store_beat(db, judge, heartbeat, beat, policy_, options);
    });
  } catch (const Problem& problem) {
    if (problem.kind() != ProblemKind::unavailable) delays_.remove(ids);
    throw;
  }
  if (Clock::now() < late_from) delays_.remove(ids);
}

void DeviceLiveness::note_refused(const Heartbeat& heartbeat) {
  delays_.add(renewed_by(heartbeat));
}

void DeviceLiveness::record_local(Heartbeat heartbeat) {
  heartbeat.ephemeral = false;
  committer_.write([&](store::Connection& db, Judge& judge) {
    for (const DeviceHeartbeat& beat : heartbeat.devices) {
      store_beat(db, judge, heartbeat, beat, policy_, {.has_deadline = false});
      store::clear_deadline(db, beat.device.id);
    }
  });
}

std::vector<DeviceVerdict> DeviceLiveness::verdicts_for(const Heartbeat& heartbeat) {
  const auto ids =
      map_to_vector(heartbeat.devices, [](const auto& beat) { return beat.device.id; });
  return database_.read([&](store::Connection& db) {
    const HealthSnapshot snapshot(db, policy_, ids);
    return map_to_vector(heartbeat.devices, [&](const DeviceHeartbeat& beat) {
      return DeviceVerdict{beat.device.id, snapshot.of(beat.device.id),
                           clearances_of(db, beat, heartbeat.sent_at)};
    });
  });
}

void DeviceLiveness::handle_overdue(const ClockReading& present) {
  std::size_t overdue = 0;
  while (overdue < kMaxOverduePerCall && handle_overdue_batch(present, overdue)) {
  }
}

bool DeviceLiveness::handle_overdue_batch(const ClockReading& present, std::size_t& not_renewed) {
  const auto overdue = [&](store::Connection& db, std::size_t most) {
    return store::overdue_heartbeats(db, present.wall, delays_.time_since_outage(), most);
  };
  if (database_.read([&](auto& db) { return overdue(db, 1).empty(); })) return false;
  std::size_t handled = 0;
  std::size_t renewed = 0;
  std::vector<std::string> excused;
  committer_.write([&](store::Connection& db, Judge& judge) {
    excused.clear();
    handled = renewed = 0;
    const std::vector<store::HeartbeatRow> rows = overdue(db, kOverdueBatch);
    if (std::chrono::abs(now() - present.wall_at(Clock::now())) >= kMinClockJump) return;
    handled = rows.size();
    for (const store::HeartbeatRow& each : rows) {
      if (store::renew_deadline(db, each, present.wall)) {
        ++renewed;
      } else if (delays_.is_delayed(each.device_id)) {
        store::restart_deadline(db, each.device_id);
        excused.push_back(each.device_id);
      } else if (!each.last.ephemeral || store::is_retired(db, each.device_id)) {
        judge.begin_silence(each.device_id, each.last_heard_at());
      } else if (may_retire(db, each.device_id, policy_)) {
        retire_ephemeral(judge, each.device_id, each.last_heard_at());
      } else {
        store::restart_deadline(db, each.device_id);
      }
    }
  });
  delays_.remove(excused);
  not_renewed += handled - renewed;
  return handled == kOverdueBatch;
}

std::vector<Device> DeviceLiveness::report_missing_gpus(const std::string& node,
                                                        const std::vector<Device>& present,
                                                        const std::filesystem::path& root) {
  std::vector<Device> missing;
  for (const DeviceRecord& record :
       database_.read([&](auto& db) { return store::devices_watched_on(db, node); })) {
    const Device& gpu = record.device;
    if (record.retired || !gpu.pci_address ||
        std::ranges::count(present, gpu.id, &Device::id) > 0 ||
        !has_left_the_bus(*gpu.pci_address, root))
      continue;
    database_.write([&](store::Connection& db) {
      const bool is_reported = store::has_fault_outside_runs(
          db, gpu.id, kMissingCode, record.last_run_at.value_or(Timestamp::min()));
      Judge judge(db, policy_);
      const auto detail = fmt::format("The GPU is gone from PCI address {}.", *gpu.pci_address);
      if (!is_reported) judge.fault_seen({gpu.id, now()}, {.code = kMissingCode, .detail = detail});
      judge.decide();
      const auto open = store::all_findings(
          db, {.kind = FindingKind::device_fault, .device_id = gpu.id, .only_open = true});
      if (!open.empty()) missing.push_back(gpu);
    });
  }
  return missing;
}

void DeviceLiveness::set_retired(const std::string& device_id, const DevicePatch& patch) {
  committer_.write([&](store::Connection& db, Judge& judge) {
    check_expected_state(db, device_id, patch);
    if (!patch.retired && !store::is_retired(db, device_id)) return;
    patch.retired ? judge.retire(device_id, patch.comment) : judge.reinstate(device_id);
    store::set_retirement_changed_by(db, device_id, patch.by);
  });
}

}  // namespace vecbench
