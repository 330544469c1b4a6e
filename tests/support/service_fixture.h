#pragma once

#include <span>

#include "server/service/service.h"
#include "server/store/outbox.h"
#include "support/helpers.h"
#include "support/history.h"

namespace vecbench::testing {

// The parts of the service that store and judge runs, on a temporary database and with no GPU.
struct ServiceFixture : TempDirectory {
  // Returns the device's next `count` runs, at that bandwidth with 0.1% of noise.
  std::vector<Run> make(const std::string& device, int count, double gb_per_s) {
    std::vector<Run> runs(static_cast<std::size_t>(count));
    for (Run& run : runs)
      run = simulated_run(device, next_run_number[device]++, gb_per_s * noise());
    return runs;
  }
  // Stores such runs in one batch.
  void add(const std::string& device, int count, double gb_per_s) {
    ingest.add(make(device, count, gb_per_s));
  }
  // Stores each run in a transaction of its own.
  void add_singly(const std::vector<Run>& runs) {
    for (const Run& run : runs) ingest.add({run});
  }

  // Returns the findings, oldest first.
  std::vector<Finding> all(const store::FindingFilter& filter = {}) {
    replays.finish();
    return database.read([&](auto& db) { return store::all_findings(db, filter); });
  }
  // Returns the one finding that matches. Fails the test if there is not exactly one.
  Finding only(const store::FindingFilter& filter = {}) {
    const std::vector<Finding> found = all(filter);
    REQUIRE(found.size() == 1);
    return found.front();
  }
  HealthStatus health(const std::string& device) {
    replays.finish();
    return device_queries.device(device).verdict.health;
  }

  // Registers a webhook, so that notifications are queued for take_notifications().
  void listen() {
    database.write([](auto& db) { store::set_webhooks(db, {"target"}, {}); });
  }
  // Removes and returns the queued notifications that are not being held back.
  std::vector<Notification> take_notifications() {
    std::vector<Notification> notifications;
    database.write([&](auto& db) {
      while (const auto pending = store::first_pending(db, "target")) {
        notifications.push_back(pending->notification);
        store::delete_pending(db, pending->seq);
      }
    });
    return notifications;
  }

  analysis::Policy policy;
  Catalog catalog;
  store::Database database{path() / "test.db"};
  Inventory inventory{small_cpu(), [](const auto&) { return GpuDiscovery(); }};
  DeviceQueries device_queries{database, inventory, catalog, policy};
  GroupCommitter committer{database, policy};
  DeferredReplays replays{database, committer};
  RunIngest ingest{database, committer, device_queries};
  FindingService findings{database, committer};
  DeviceLiveness liveness{database, committer, policy};
  FleetQueries fleet_queries{database, device_queries, policy};
  MetricsQueries metrics_queries{database, device_queries, policy};
  Noise noise{{.deviation = 0.001}, 1};
  std::map<std::string, int> next_run_number;
};

inline bool is_near(std::optional<double> value, double wanted, double tolerance = 0.3) {
  const bool near = value && std::abs(*value - wanted) <= tolerance;
  if (!near) MESSAGE("the value is: ", value.value_or(NAN));
  return near;
}

}  // namespace vecbench::testing
