#pragma once

#include <string>

#include "server/service/data_directory.h"
#include "server/service/deletion/deletion_service.h"
#include "server/service/findings/finding_service.h"
#include "server/service/ingest/deferred_replays.h"
#include "server/service/ingest/device_liveness.h"
#include "server/service/ingest/run_ingest.h"
#include "server/service/jobs/job_service.h"
#include "server/service/queries/fleet_queries.h"
#include "server/service/queries/metrics_queries.h"

namespace vecbench {

struct ServiceOptions {
  std::string node;
  EngineOptions engine;
  analysis::Policy policy;
  Labels labels;  // They are put on every run that this node makes.
  std::vector<ConfiguredCommand> commands;
};

// Everything that vecbench can do with one data directory, as the HTTP routes and the commands call
// it. This process must hold the directory's lock for as long as the service lives.
struct Service {
  Service(const DataDirectory& directory, const Catalog& catalog, const ServiceOptions& options)
      : policy(options.policy),
        database(directory.database()),
        inventory(options.node, options.engine.hang_timeout, options.commands),
        device_queries(database, inventory, catalog, policy),
        committer(database, policy),
        replays(database, committer),
        ingest(database, committer, device_queries),
        deletions(database, device_queries, policy),
        findings(database, committer),
        liveness(database, committer, policy),
        fleet_queries(database, device_queries, policy),
        metrics_queries(database, device_queries, policy),
        jobs(database, inventory, catalog, options.engine, policy, options.labels) {}

  const analysis::Policy policy;
  store::Database database;
  Inventory inventory;
  DeviceQueries device_queries;
  GroupCommitter committer;
  DeferredReplays replays;
  RunIngest ingest;
  DeletionService deletions;
  FindingService findings;
  DeviceLiveness liveness;
  FleetQueries fleet_queries;
  MetricsQueries metrics_queries;
  JobService jobs;
};

}  // namespace vecbench
