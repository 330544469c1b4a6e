#pragma once

#include <string>

#include "schema/model/fleet.h"
#include "schema/model/gate.h"
#include "server/analysis/policy.h"
#include "server/service/queries/device_batches.h"
#include "server/service/queries/device_queries.h"
#include "server/service/queries/finding_list.h"
#include "server/service/queries/fleet_summary.h"
#include "server/service/queries/gate_evidence.h"
#include "server/service/queries/overview.h"
#include "server/store/database.h"
#include "server/store/offenders.h"

namespace vecbench {

struct AcceptanceQuery;
struct AcceptanceReport;

// Read-only queries that span several devices or runs. Thread-safe. A bad query throws a Problem.
class FleetQueries {
 public:
  FleetQueries(store::Database& database, DeviceQueries& device_queries,
               const analysis::Policy& policy)
      : database_(database), device_queries_(device_queries), policy_(policy) {}

  // A summary of many devices waits for its turn among others like it.
  Fleet fleet(const FleetQuery& query = {});
  Overview overview(const OverviewQuery& query);
  // The findings of many devices take their turn among those summaries.
  FindingList findings(const FindingListQuery& query);
  // Sets the health of each finding that is open.
  void add_health(std::span<Finding> findings);
  // A report of many devices takes its turn among those summaries.
  AcceptanceReport acceptance_report(const AcceptanceQuery& query);
  Page<Offender> offenders(const store::OffenderFilter& filter, const store::PageRequest& page);
  // Returns the first `most` or more of these devices, by their row ids, that meet the conditions.
  // Many devices take their turn among the summaries.
  std::vector<std::int64_t> matching(std::span<const std::int64_t> seqs,
                                     const DeviceConditions& conditions, std::size_t most);
  Comparison compare(const std::string& run_a, const std::string& run_b);
  // It waits for its turn among the summaries of many devices.
  GateReport gate(const GateQuery& query);

 private:
  store::Database& database_;
  DeviceQueries& device_queries_;
  const analysis::Policy& policy_;
  LongReadTurns turns_;
};

}  // namespace vecbench
