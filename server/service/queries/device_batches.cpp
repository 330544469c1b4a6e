#include "server/service/queries/device_batches.h"

#include <algorithm>

#include "server/service/map_to_vector.h"

namespace vecbench {

bool is_long_read(store::Database& database, const store::Selection& selection) {
  constexpr int kFewDevices = 1000;
  return database.read([&](auto& db) { return store::count_devices(db, {selection}); }) >
         kFewDevices;
}

void visit_device_batches(store::Connection& db, const analysis::Policy& policy,
                          const store::Selection& selection, store::WithLabels with_labels,
                          const BatchVisitor& visit) {
  visit_devices(db, policy, store::device_seqs(db, {selection}), with_labels, visit,
                WithFigures::yes);
}

void visit_devices(store::Connection& db, const analysis::Policy& policy,
                   std::span<const std::int64_t> seqs, store::WithLabels with_labels,
                   const BatchVisitor& visit, WithFigures with_figures) {
  constexpr std::size_t kBatchSize = 250;
  // What findings are shared must be as of the same snapshot as the findings themselves. In a large
  // outage that is costly to read, so a snapshot lasts a few times as long as its first batch took.
  constexpr int kSnapshotLifetime = 4;
  std::unique_ptr<SharedFindings> shared;
  Clock::time_point renew_at;
  for (std::size_t first = 0; first == 0 || first < seqs.size(); first += kBatchSize) {
    const Clock::time_point began = Clock::now();
    const bool is_new = !shared || began >= renew_at;
    if (is_new && shared) store::Database::renew_snapshot(db);
    if (is_new) shared = std::make_unique<SharedFindings>(db, policy);
    const auto some = seqs.subspan(first, std::min(kBatchSize, seqs.size() - first));
    std::vector<DeviceListing> devices = store::list_roster(db, some, with_labels);
    const HealthSnapshot snapshot(db, policy, map_to_vector(devices, &DeviceListing::id),
                                  shared.get(), with_figures);
    if (is_new) renew_at = began + kSnapshotLifetime * (Clock::now() - began);
    for (DeviceListing& device : devices) {
      DeviceHealth verdict = snapshot.of(device.id);
      device.health = verdict.health;
      device.action = verdict.action;
      device.reasons = std::move(verdict.reasons);
    }
    visit(devices, snapshot);
  }
}

}  // namespace vecbench
