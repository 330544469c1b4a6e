#include "server/service/judge/silences.h"

#include <fmt/core.h>

#include "schema/util/text.h"
#include "server/analysis/liveness.h"
#include "server/store/devices.h"
#include "server/store/findings.h"
#include "server/store/heartbeats.h"
#include "server/store/maintenance.h"
#include "server/store/postponed.h"

namespace vecbench {
namespace {

std::string silence_cause(const store::HeartbeatRow& overdue) {
  if (overdue.problem) return "Its node still reports. " + printable(*overdue.problem);
  return overdue.last.stopping ? "Its node's service was stopped, and has not reported it since."
                               : "Its node is down or cut off, or no longer has it.";
}

// Returns whether the finding must wait for a reboot or for maintenance, and if so arranges for the
// device to become overdue again.
bool postpone_silence_if_expected(FindingWriter& writer, const store::HeartbeatRow& overdue,
                                  Timestamp since) {
  if (const auto end =
          analysis::end_of_reboot_grace(overdue.last, since, writer.policy.reboot_grace)) {
    store::restart_deadline(writer.db, overdue.device_id, *end);
    return true;
  }
  if (!store::maintenance_of(writer.db, overdue.device_id)) return false;
  store::postpone_silence(writer.db, overdue.device_id);
  return true;
}

Finding silence_finding(const Device& device, const store::HeartbeatRow& overdue, Timestamp since) {
  const std::optional<Seconds> interval = overdue.last.interval;
  return {.kind = FindingKind::silent,
          .summary = fmt::format(
              "No heartbeat since {}{}.", format_time_to_second(since),
              interval ? fmt::format(", though one was due every {:g} s", interval->count()) : ""),
          .device_id = device.id,
          .model = device.model,
          .host = device.host,
          .first_seen_at = since,
          .last_seen_at = since,
          .cause = {silence_cause(overdue)}};
}

}  // namespace

void judge_silence(FindingWriter& writer, const std::string& device_id) {
  const auto overdue = store::find_if_silent(writer.db, device_id).value_or(store::HeartbeatRow());
  // A command may have ended the silence, and nobody has been told yet that the service is gone.
  if (!overdue.silent_since && store::drop_postponed_silence(writer.db, device_id))
    store::restart_deadline(writer.db, device_id);
  const Finding* stored = nullptr;
  const auto findings = store::all_findings(
      writer.db,
      {.kind = FindingKind::silent, .device_id = device_id, .only_open = !overdue.silent_since});
  for (const Finding& finding : findings) {
    if (finding.last_seen_at == overdue.silent_since) {
      stored = &finding;
    } else if (is_open(finding.state)) {
      writer.close(finding, Resolution::recovered);
    }
  }
  if (!overdue.silent_since || (stored != nullptr && stored->resolution != Resolution::retired))
    return;
  const auto record = store::find_device(writer.db, device_id);
  // A host's other devices already tell that it is silent.
  if (record && !record->retired && record->device.kind != DeviceKind::node &&
      !postpone_silence_if_expected(writer, overdue, *overdue.silent_since))
    writer.record(silence_finding(record->device, overdue, *overdue.silent_since), stored);
}

}  // namespace vecbench
