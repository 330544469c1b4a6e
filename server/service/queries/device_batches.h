#pragma once

#include <functional>
#include <span>

#include "server/service/low_priority.h"
#include "server/service/queries/health_snapshot.h"
#include "server/store/database.h"
#include "server/store/devices.h"

namespace vecbench {

// Lets two long reads of one kind run at a time, so that the database always has readers left for
// short ones.
using LongReadTurns = store::FairLock<2>;

// Whether the selection has so many devices that reading them all is a long read.
bool is_long_read(store::Database& database, const store::Selection& selection);

// Returns database.read(work). A long read waits for its turn, and leaves the CPU to writes.
auto read_selection(store::Database& database, const store::Selection& selection,
                    LongReadTurns& turns, const auto& work) {
  if (!is_long_read(database, selection)) return database.read(work);
  const std::scoped_lock turn(turns);
  return at_low_priority([&] { return database.read(work); });
}

// It may move from the devices, and read more about them from the database.
using BatchVisitor = std::function<void(std::span<DeviceListing>, const HealthSnapshot&)>;

// Gives `visit` the selected devices that are not retired, newest first and with their health. They
// come in at least one batch, so that memory does not grow with the fleet. Each batch is as of one
// moment. `db` must be a reader, whose snapshot is renewed between batches.
void visit_device_batches(store::Connection& db, const analysis::Policy& policy,
                          const store::Selection& selection, store::WithLabels with_labels,
                          const BatchVisitor& visit);
// Does the same for the devices with these row ids, in their order.
void visit_devices(store::Connection& db, const analysis::Policy& policy,
                   std::span<const std::int64_t> seqs, store::WithLabels with_labels,
                   const BatchVisitor& visit, WithFigures with_figures);

}  // namespace vecbench
