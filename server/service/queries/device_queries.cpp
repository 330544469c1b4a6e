#include "server/service/queries/device_queries.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/jobs/plan.h"
#include "schema/util/short_ids.h"
#include "server/analysis/expected.h"
#include "server/service/map_to_vector.h"
#include "server/service/queries/health_snapshot.h"
#include "server/store/devices.h"
#include "server/store/maintenance.h"
#include "server/store/offenders.h"
#include "server/store/series_states.h"

namespace vecbench {
namespace {

constexpr double kBandDeviations = 3;

std::optional<DeviceRecord> find_by_id(const std::vector<DeviceRecord>& records,
                                       const std::string& id) {
  for (const DeviceRecord& record : records) {
    if (record.device.id == id) return record;
  }
  return std::nullopt;
}

void add_baseline_and_peers(store::Connection& db, Series& series) {
  const auto state = store::find_series_state(db, series.id);
  if (!state) return;
  const analysis::SpeedScale scale(series.key);
  if (const auto centre = state->baseline) {
    const double half_width = kBandDeviations * state->baseline_noise.value_or(0);
    const auto [low, high] =
        std::minmax({scale.figure(*centre - half_width), scale.figure(*centre + half_width)});
    series.baseline = {scale.figure(*centre), low, high};
  }
  if (!state->group) return;
  if (const auto peers = store::peer_summary_of(db, *state->group); peers.reference)
    series.peers = {peers.members - 1, scale.figure(peers.reference->speed)};
}

}  // namespace

std::optional<DeviceRecord> DeviceQueries::stored_device(const std::string& id) {
  return database_.read([&](auto& db) { return store::find_device(db, id); });
}

std::string DeviceQueries::device_id(const std::string& name) {
  if (stored_device(name)) return name;
  const auto local = inventory_.find(name);
  auto ids = database_.read([&](auto& db) { return store::devices_with_short_id(db, name); });
  if (local && !is_short_id_of(name, local->id)) return local->id;
  if (local && std::ranges::count(ids, local->id) == 0) ids.push_back(local->id);
  if (ids.size() > 1) throw ambiguous_short_id(name, std::move(ids));
  return ids.empty() ? name : ids.front();
}

std::vector<DeviceRecord> DeviceQueries::with_health(std::vector<DeviceRecord> records) {
  const auto ids = map_to_vector(records, [](const auto& record) { return record.device.id; });
  database_.read([&](store::Connection& db) {
    const HealthSnapshot snapshot(db, policy_, ids);
    for (DeviceRecord& record : records) {
      record.verdict = snapshot.of(record.device.id);
      record.maintenance = store::maintenance_of(db, record.device.id);
      record.recent_problems = store::count_recent_problems(db, record.device.id);
      if (const auto* expected = analysis::expectation_for(record.device, policy_))
        record.expected_percent_of_peak = expected->percent_of_peak;
    }
  });
  return records;
}

std::vector<DeviceRecord> DeviceQueries::local_devices() { return with_health(describe_local()); }

std::vector<DeviceRecord> DeviceQueries::describe_local() {
  std::vector<DeviceRecord> records;
  std::vector<LocalDevice> local = inventory_.with_cpu(inventory_.gpus().gpus);
  if (!inventory_.commands_of(inventory_.node()).empty())
    local.push_back({inventory_.node(), "node"});
  for (const auto& [device, alias] : local) {
    DeviceRecord record = stored_device(device.id).value_or(DeviceRecord());
    const auto serial = std::exchange(record.device, device).serial;
    record.device.serial = serial;  // Discovery does not read the serial number.
    record.local = true;
    record.alias = alias;
    if (device.kind != DeviceKind::node) add_capabilities(record, catalog_);
    record.commands = inventory_.commands_of(device);
    records.push_back(std::move(record));
  }
  return records;
}

std::vector<DeviceRecord> DeviceQueries::register_local() {
  std::vector<DeviceRecord> local = describe_local();
  // Lists show the newest row first, so gpu:0 is stored last.
  for (const DeviceRecord& record : std::views::reverse(local)) {
    if (stored_device(record.device.id)) continue;
    try {
      database_.write([&](store::Connection& db) { store::insert_new_device(db, record.device); });
    } catch (const Problem&) {
      if (!database_.storage_error()) throw;  // Reads must still work on a full disk.
    }
  }
  return local;
}

Page<DeviceRecord> DeviceQueries::devices(const store::DeviceFilter& filter,
                                          const store::PageRequest& page,
                                          const std::optional<store::GroupBy>& group_by) {
  const auto local = register_local();
  Page<DeviceRecord> found;
  database_.read([&](store::Connection& db) {
    found = store::list_devices(db, filter, page);
    if (group_by) found.groups = store::count_devices(db, filter, *group_by);
  });
  for (DeviceRecord& record : found.items) {
    if (auto own = find_by_id(local, record.device.id)) record = std::move(*own);
  }
  found.items = with_health(std::move(found.items));
  return found;
}

DeviceRecord DeviceQueries::device(const std::string& name) {
  return with_health({describe(name)}).front();
}

DeviceRecord DeviceQueries::describe(const std::string& name) {
  const std::string id = device_id(name);
  if (auto local = find_by_id(describe_local(), id)) return std::move(*local);
  return found_or_throw(stored_device(id), "device", name);
}

Page<Series> DeviceQueries::history(const std::string& name, const store::HistoryFilter& filter,
                                    const store::PageRequest& page) {
  const std::string id = describe(name).device.id;
  return database_.read([&](store::Connection& db) {
    auto found = store::list_series(db, id, filter, page);
    for (Series& series : found.items) add_baseline_and_peers(db, series);
    return found;
  });
}

Page<Run> DeviceQueries::runs(const store::RunFilter& filter, const store::PageRequest& page,
                              const std::optional<store::GroupBy>& group_by) {
  return database_.read([&](store::Connection& db) {
    Page<Run> listed = store::list_runs(db, filter, page);
    if (group_by) listed.groups = store::count_runs(db, filter, *group_by);
    return listed;
  });
}

Run DeviceQueries::run(const std::string& id) {
  return database_.read([&](auto& db) { return existing_run(db, id); });
}

}  // namespace vecbench
