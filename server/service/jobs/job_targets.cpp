#include "server/service/jobs/job_targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/util/hostlist.h"
#include "schema/util/short_ids.h"
#include "schema/util/text.h"
#include "server/analysis/host_names.h"
#include "server/service/jobs/command_plan.h"
#include "server/store/devices.h"
#include "server/store/heartbeats.h"
#include "server/store/node_jobs.h"

namespace vecbench {
namespace {

constexpr int kMostSelected = 2000;
constexpr std::size_t kMostRetiredListed = 100;

const char* selection_field(const JobOrder& order) { return order.hosts ? "host" : "label"; }

// A node with GPUs sends no heartbeats for its CPU, so those of its GPUs tell.
bool node_accepts_jobs(store::Connection& db, const DeviceRecord& record) {
  if (record.device.kind != DeviceKind::cpu)
    return record.heartbeat && record.heartbeat->accepts_jobs;
  const auto id = store::last_heard_device_on(db, record.device.host);
  const auto heartbeat = id ? store::find_heartbeat(db, *id) : std::nullopt;
  return heartbeat && heartbeat->last.accepts_jobs;
}

bool offers_command(const DeviceRecord& record, const JobRequest& request) {
  return std::ranges::count(record.commands, sole_benchmark(request)) > 0;
}

// Returns why a device of another machine can be given no job, if it cannot.
std::optional<std::string> why_no_job(store::Connection& db, const DeviceRecord& record,
                                      const JobRequest& request) {
  if (offers_command(record, request)) {
    check_command_fields(request);
  } else if (record.device.kind == DeviceKind::node) {
    return "It stands for a whole node" +
           (record.commands.empty() ? "" : ", and runs only " + join(record.commands, ", ")) + ".";
  }
  if (record.retired) return "It is retired. Put it back with `vecbench retire --undo`.";
  if (node_accepts_jobs(db, record)) return std::nullopt;
  return fmt::format(
      "Its node {} does not accept jobs. Start that with `vecbench serve --upstream URL "
      "--accept-jobs`, or run the job there.",
      quote(record.device.host));
}

// Returns the id of the stored device that the name stands for, or an empty text.
std::string stored_id_for_job(store::Connection& db, const std::string& name) {
  if (const auto id = store::device_id_ignoring_case(db, name)) return *id;
  const std::vector<std::string> ids = store::devices_with_short_id(db, name);
  if (ids.size() > 1) throw ambiguous_short_id(name, ids);
  return ids.empty() ? "" : ids.front();
}

// Returns the node of the device if the request is a command for that whole node, else the device.
DeviceRecord device_or_its_node(store::Connection& db, DeviceRecord record,
                                const JobRequest& request) {
  if (!request.benchmark) return record;
  auto node = store::find_device(db, node_device(record.device.host).id);
  return node && offers_command(*node, request) ? std::move(*node) : std::move(record);
}

bool is_for_own_node(const Inventory& inventory, const JobRequest& request) {
  const ConfiguredCommand* command = inventory.command_for(request);
  return command != nullptr && command->scope == CommandScope::node;
}

// Any of this machine's devices stands for the node, in a command for the whole node.
JobTargets local_targets(Inventory& inventory, const JobRequest& request) {
  if (!is_for_own_node(inventory, request)) return {.local = inventory.select(request.device)};
  if (request.device && request.device != "all")
    inventory.select(request.device);  // It must exist.
  return {.local = {inventory.node()}};
}

JobTargets named_targets(store::Database& database, Inventory& inventory,
                         const JobRequest& request) {
  const std::optional<std::string>& name = request.device;
  std::optional<DeviceRecord> stored;
  std::optional<std::string> refusal;
  if (name && name != "all" && name != "cpu" && !gpu_index(*name)) {
    database.read([&](store::Connection& db) {
      stored = store::find_device(db, stored_id_for_job(db, *name));
      if (stored) stored = device_or_its_node(db, *stored, request);
      if (stored) refusal = why_no_job(db, *stored, request);
    });
  }
  if (!stored || inventory.find(stored->device.id)) return local_targets(inventory, request);
  if (!refusal) return {.on_nodes = {stored->device}};
  // For a GPU that this machine has lost, the inventory knows better what is wrong.
  if (analysis::is_same_host(stored->device.host, inventory.with_cpu({}).back().device.host))
    return local_targets(inventory, request);
  throw invalid("device", "{} is not here, and can be given no job. {}", stored->device.id,
                *refusal);
}

// Returns the selected GPUs or, on a host without any, its CPU. A node is among them only if it
// offers the command that is asked for.
std::vector<DeviceRecord> selected_devices(store::Connection& db, const JobOrder& order) {
  const store::Selection selection{order.hosts, order.labels};
  if (const int count = store::count_devices(db, {selection}); count > kMostSelected) {
    throw invalid(selection_field(order), "selects {} devices; the most is {}. Split the job.",
                  count, kMostSelected);
  }
  std::vector<DeviceRecord> records = store::list_devices(db, {selection}, {kMostSelected}).items;
  std::ranges::move(store::list_devices(db, {selection, true}, {kMostRetiredListed}).items,
                    std::back_inserter(records));
  const bool wants_cpus = order.request.device == "cpu";
  std::set<std::string> hosts_with_gpus;
  for (const DeviceRecord& each : records) {
    if (each.device.kind == DeviceKind::gpu) hosts_with_gpus.insert(lower(each.device.host));
  }
  std::erase_if(records, [&](const DeviceRecord& each) {
    if (each.device.kind == DeviceKind::node) return !offers_command(each, order.request);
    if (each.device.kind == DeviceKind::gpu) return wants_cpus;
    return !wants_cpus && hosts_with_gpus.contains(lower(each.device.host));
  });
  std::ranges::stable_sort(records, natural_less, [](const DeviceRecord& each) {
    return each.device.host + " " + each.device.id;
  });
  return records;
}

JobTargets selected_targets(store::Database& database, Inventory& inventory,
                            const JobOrder& order) {
  std::map<std::string, Device> own;
  for (const LocalDevice& each : inventory.with_cpu(inventory.gpus().gpus))
    own.emplace(each.device.id, each.device);
  JobTargets targets;
  std::set<std::string> hosts_seen;
  std::set<std::string> ids_seen;
  own.emplace(inventory.node().id, inventory.node());
  database.read([&](store::Connection& db) {
    for (DeviceRecord record : selected_devices(db, order)) {
      record = own.contains(record.device.id) && is_for_own_node(inventory, order.request)
                   ? DeviceRecord{inventory.node()}
                   : device_or_its_node(db, record, order.request);
      const Device& device = record.device;
      hosts_seen.insert(lower(device.host));
      if (!ids_seen.insert(device.id).second) continue;
      if (own.contains(device.id) && !record.retired) {
        targets.local.push_back(own.at(device.id));
      } else if (auto reason = why_no_job(db, record, order.request)) {
        targets.left_out.push_back({device.id, device.host, std::move(*reason)});
      } else {
        targets.on_nodes.push_back(device);
      }
    }
  });
  for (const std::string& host : order.hosts.value_or(std::vector<std::string>())) {
    if (hosts_seen.insert(lower(host)).second)
      targets.left_out.push_back({std::nullopt, host, "No matching device has reported from it."});
  }
  return targets;
}

}  // namespace

JobTargets find_targets(store::Database& database, Inventory& inventory, const JobOrder& order) {
  return order.is_selection() ? selected_targets(database, inventory, order)
                              : named_targets(database, inventory, order.request);
}

Problem nothing_selected(const JobOrder& order, const std::vector<LeftOut>& left_out) {
  if (left_out.empty()) {
    return invalid(selection_field(order),
                   R"(matches no device. To put labels on the run, use "labels".)");
  }
  const LeftOut& first = left_out.front();
  return invalid(selection_field(order),
                 "selects no device that can take a job. The first of {} left out is {}. {}",
                 left_out.size(), quote(first.device_id.value_or(first.host)), first.reason);
}

}  // namespace vecbench
