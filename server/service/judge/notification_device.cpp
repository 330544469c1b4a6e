#include "server/service/judge/notification_device.h"

#include <set>

#include "server/analysis/problem_health.h"
#include "server/service/queries/health_snapshot.h"
#include "server/store/devices.h"
#include "server/store/webhook_subjects.h"

namespace vecbench {
namespace {

constexpr int kMostDescribedAtOnce = 64;

void describe_from(store::Connection& db, const HealthSnapshot& snapshot,
                   Notification& notification) {
  notification.host = notification.finding.host;
  const auto record = store::find_device(db, notification.finding.device_id);
  if (!record) return;
  const DeviceHealth verdict = snapshot.of(record->device.id);
  notification.health = verdict.health;
  analysis::set_health(notification.finding, verdict);
  notification.action = verdict.action;
  notification.host = record->device.host;
  notification.labels = record->labels;
  notification.serial = record->device.serial;
  notification.pci_address = record->device.pci_address;
}

}  // namespace

void describe_device(store::Connection& db, const analysis::Policy& policy,
                     Notification& notification) {
  const HealthSnapshot snapshot(db, policy, std::vector{notification.finding.device_id});
  describe_from(db, snapshot, notification);
}

void describe_queued_devices(store::Connection& db, const analysis::Policy& policy) {
  auto queued = store::list_without_health(db, kMostDescribedAtOnce);
  if (queued.empty()) return;
  std::set<std::string> ids;
  for (const store::PendingNotification& each : queued)
    ids.insert(each.notification.finding.device_id);
  const HealthSnapshot snapshot(db, policy, std::vector<std::string>(ids.begin(), ids.end()));
  for (store::PendingNotification& each : queued) {
    describe_from(db, snapshot, each.notification);
    store::set_health(db, each);
  }
}

}  // namespace vecbench
