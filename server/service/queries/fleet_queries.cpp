#include "server/service/queries/fleet_queries.h"

#include "server/analysis/compare.h"
#include "server/analysis/gate.h"
#include "server/service/acceptance/acceptance_query.h"
#include "server/service/map_to_vector.h"
#include "server/service/queries/health_snapshot.h"
#include "server/store/devices.h"
#include "server/store/series.h"

namespace vecbench {

Fleet FleetQueries::fleet(const FleetQuery& query) {
  device_queries_.register_local();
  return read_selection(database_, query.selection, turns_,
                        [&](auto& db) { return summarise_fleet(db, query, policy_); });
}

Overview FleetQueries::overview(const OverviewQuery& query) {
  device_queries_.register_local();
  return read_selection(database_, query.selection, turns_,
                        [&](auto& db) { return read_overview(db, query, policy_); });
}

FindingList FleetQueries::findings(const FindingListQuery& query) {
  const auto read = [&](auto& db) { return read_finding_list(db, query, policy_); };
  return query.filter.device_id ? database_.read(read)
                                : read_selection(database_, query.filter.selection, turns_, read);
}

void FleetQueries::add_health(std::span<Finding> findings) {
  database_.read([&](store::Connection& db) { add_finding_health(db, policy_, findings); });
}

AcceptanceReport FleetQueries::acceptance_report(const AcceptanceQuery& query) {
  // A report reads each device's runs, so it is a long read far sooner than a summary is.
  constexpr int kFewDevicesInReport = 64;
  device_queries_.register_local();
  const auto count_selected = [&](auto& db) { return store::count_devices(db, {query.selection}); };
  std::unique_lock turn(turns_, std::defer_lock);
  if (database_.read(count_selected) > kFewDevicesInReport) turn.lock();
  return database_.read([&](auto& db) { return read_acceptance_report(db, query, policy_); });
}

Page<Offender> FleetQueries::offenders(const store::OffenderFilter& filter,
                                       const store::PageRequest& page) {
  return database_.read([&](store::Connection& db) {
    Page<Offender> listed = store::list_offenders(db, filter, page);
    const HealthSnapshot health(db, policy_, map_to_vector(listed.items, &Offender::id));
    for (Offender& offender : listed.items) {
      const DeviceHealth verdict = health.of(offender.id);
      offender.health = verdict.health;
      offender.action = verdict.action;
    }
    return listed;
  });
}

std::vector<std::int64_t> FleetQueries::matching(std::span<const std::int64_t> seqs,
                                                 const DeviceConditions& conditions,
                                                 std::size_t most) {
  constexpr std::size_t kDevicesPerRead = 1250;
  std::vector<std::int64_t> found;
  const auto wants_more = [&] { return !seqs.empty() && found.size() < most; };
  const auto read_some = [&](store::Connection& db) {
    const auto some = seqs.first(std::min(kDevicesPerRead, seqs.size()));
    seqs = seqs.subspan(some.size());
    std::vector<std::string> ids;
    const auto add_batch = [&](std::span<DeviceListing> devices, const HealthSnapshot& /*unused*/) {
      for (const DeviceListing& device : devices) {
        if (conditions.matches(device)) ids.push_back(device.id);
      }
    };
    visit_devices(db, policy_, some, store::WithLabels::yes, add_batch, WithFigures::no);
    std::ranges::copy(store::seqs_of_devices(db, ids), std::back_inserter(found));
  };
  database_.read(read_some);
  if (!wants_more()) return found;
  const std::scoped_lock turn(turns_);
  at_low_priority([&] {
    while (wants_more()) database_.read(read_some);
  });
  return found;
}

Comparison FleetQueries::compare(const std::string& run_a, const std::string& run_b) {
  return database_.read([&](store::Connection& db) {
    const auto noise_of = [&](const std::string& device_id, const SeriesKey& key) {
      const std::int64_t series = store::find_series(db, device_id, key).value_or(0);
      return store::find_series_state(db, series).value_or(store::SeriesState()).noise;
    };
    const Run a = existing_run(db, run_a, "a");
    return analysis::compare(a, existing_run(db, run_b, "b"), noise_of, policy_);
  });
}

GateReport FleetQueries::gate(const GateQuery& query) {
  const std::unique_lock turn(turns_);
  const analysis::GateEvidence evidence =
      database_.read([&](store::Connection& db) { return read_gate_evidence(db, query); });
  return analysis::judge_gate(query.question, evidence, policy_);
}

}  // namespace vecbench
