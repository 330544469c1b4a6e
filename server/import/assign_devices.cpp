#include "server/import/assign_devices.h"

#include <algorithm>
#include <set>

#include "schema/util/hash.h"
#include "schema/util/host_spelling.h"
#include "schema/util/ids.h"
#include "server/import/device_names.h"

namespace vecbench::importing {
namespace {

using Ids = std::vector<std::string>;
constexpr std::string_view kNodePrefix = "node-";

std::string count_of_devices(std::size_t count) {
  return count == 1 ? "one device" : fmt::format("{} devices", count);
}

// Outputs that look alike may still come from different cards, so each may have its own id.
std::size_t count_results(const ToolOutput& output, const std::vector<FileGpu>& gpus) {
  if (output.tool.empty()) return gpus.size();
  std::size_t count = 0;
  for (const FileGpu& gpu : gpus) count += gpu.size();
  return count;
}

std::string how_to_list(const ToolOutput& output, const std::vector<FileGpu>& gpus) {
  std::string mend = gpus.size() == 1 ? "Give its id" : "Give an id for each, in the file's order";
  if (const std::size_t results = count_results(output, gpus); results > gpus.size())
    mend += fmt::format(", or one for each of the {} results", results);
  return mend;
}

// Returns why the ids are not a list of this output's GPUs, if they are not.
std::optional<Problem> misfit(const ToolOutput& output, const std::vector<FileGpu>& gpus,
                              const Ids& ids) {
  if (ids.size() != gpus.size() && ids.size() != count_results(output, gpus)) {
    return invalid("device", "lists {} id{}, but the file has {}. {}.", ids.size(),
                   ids.size() == 1 ? "" : "s", count_of_devices(gpus.size()),
                   how_to_list(output, gpus));
  }
  for (const FileGpu& gpu : gpus) {
    const std::string& id = output.drafts[gpu.front()].run.device.id;
    if (!id.empty() && std::ranges::count(ids, id) == 0) {
      return invalid("device", "does not list {}, which the file names. Leave the option out.",
                     quote(id));
    }
  }
  return std::nullopt;
}

void assign_listed(ToolOutput& output, const std::vector<FileGpu>& gpus, const Ids& ids) {
  std::map<std::size_t, std::size_t> gpu_of_draft;
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    for (const std::size_t i : gpus[gpu]) gpu_of_draft[i] = gpu;
  }
  std::map<std::string, std::size_t> owners;
  std::size_t result = 0;
  for (const auto& [i, gpu] : gpu_of_draft) {
    Device& device = output.drafts[i].run.device;
    output.origins[i].matched_by = device.id.empty() ? MatchedBy::option : MatchedBy::id;
    if (device.id.empty()) device.id = ids[ids.size() == gpus.size() ? gpu : result];
    ++result;
    if (owners.try_emplace(device.id, gpu).first->second != gpu) {
      throw invalid("device", "gives {} to two of the file's devices. Give each its own id.",
                    device.id);
    }
  }
}

// Ids in the wrong order would give one card's failure to another.
void check_listed_order(const ToolOutput& output, const std::vector<FileGpu>& gpus,
                        DeviceFinder& finder) {
  constexpr std::size_t kMostGpusCompared = 256;
  if (output.tool.empty() || gpus.size() > kMostGpusCompared) return;
  std::vector<Device> listed;
  for (const FileGpu& gpu : gpus) {
    if (const auto& known = finder.with_id(output.drafts[gpu.front()].run.device.id))
      listed.push_back(known->device);
  }
  for (const FileGpu& gpu : gpus) {
    const Device& stated = output.drafts[gpu.front()].run.device;
    const auto is_there = [&](const Device& known) {
      return has_same_address(stated, known) &&
             (stated.host.empty() || may_be_same_host(stated.host, known.host));
    };
    const auto own = std::ranges::find(listed, stated.id, &Device::id);
    const auto other = std::ranges::find_if(listed, is_there);
    if (own == listed.end() || has_same_address(stated, *own) || other == listed.end()) continue;
    throw invalid("device",
                  "gives {} to the GPU at {}, where {} is. List the ids in the file's order.",
                  stated.id, quote(stated.pci_address.value_or("")), other->id);
  }
}

void assign_found(ToolOutput& output, const std::vector<FileGpu>& gpus, DeviceFinder& finder) {
  std::set<std::string> taken;
  for (const FileGpu& gpu : gpus) {
    const auto has_any = [&](std::size_t i) { return has_result(output.drafts[i]); };
    if (std::ranges::none_of(gpu, has_any)) continue;
    const DraftRun& first = output.drafts[gpu.front()];
    DeviceFinder::Found found{first.run.device.id};
    if (found.id.empty()) found = finder.find_gpu(first, gpus.size() == 1);
    if (!found.id.empty() && !taken.insert(found.id).second)
      found = {.why_not = "two of them fit the same known GPU"};
    if (found.id.empty()) {
      const bool may_need_host = first.run.device.host.empty() && first.run.device.pci_address;
      throw invalid(
          "device",
          "is needed: the file has {}{}, and {}. {}: a GPU's UUID, as nvidia-smi -L shows "
          "it.{}",
          count_of_devices(gpus.size()),
          output.tool.empty() ? "" : fmt::format(" in its {} output", output.tool), found.why_not,
          how_to_list(output, gpus),
          may_need_host ? " For GPUs that are known here, host= is enough." : "");
    }
    for (const std::size_t i : gpu) {
      output.drafts[i].run.device.id = found.id;
      output.origins[i].matched_by = found.matched_by;
    }
  }
}

// nvbandwidth lists all GPUs even if --pair chose two, so the ids may be of those with results.
std::vector<FileGpu> gpus_to_list(const ToolOutput& output, const Ids& ids) {
  std::vector<FileGpu> all = gpus_of(output);
  if (output.tool != "nvbandwidth" || ids.size() >= all.size()) return all;
  std::vector<FileGpu> measured = all;
  std::erase_if(measured, [&](const FileGpu& gpu) {
    return std::ranges::none_of(gpu, [&](std::size_t i) { return has_result(output.drafts[i]); });
  });
  return measured.empty() || measured.size() == ids.size() ? measured : all;
}

// The ids are for those tools whose GPUs they fit. A log may have other tools, with other GPUs.
void assign_gpus(std::vector<ToolOutput>& outputs, const Ids& ids, DeviceFinder& finder) {
  std::vector<ToolOutput*> others;
  std::optional<Problem> first_misfit;
  bool is_list_used = false;
  for (ToolOutput& output : outputs) {
    const std::vector<FileGpu> gpus = gpus_to_list(output, ids);
    if (gpus.empty()) continue;
    const auto problem = ids.empty() ? std::nullopt : misfit(output, gpus, ids);
    if (!first_misfit) first_misfit = problem;
    if (ids.empty() || problem) {
      others.push_back(&output);
    } else {
      assign_listed(output, gpus, ids);
      check_listed_order(output, gpus, finder);
      is_list_used = true;
    }
  }
  if (first_misfit && !is_list_used) throw Problem(*first_misfit);
  for (ToolOutput* output : others) {
    try {
      assign_found(*output, gpus_of(*output), finder);
    } catch (const Problem&) {
      if (!is_list_used) throw;
      throw invalid("device",
                    "lists the GPUs of one tool in the file, but its {} output has {}. Import that "
                    "output by itself.",
                    output->tool.empty() ? "vecbench" : output->tool,
                    count_of_devices(gpus_of(*output).size()));
    }
  }
}

// Returns the node that the GPUs are in. If they do not show one host, its id derives from theirs.
std::pair<Device, MatchedBy> node_of_gpus(const std::map<std::string, std::string>& stated_hosts,
                                          DeviceFinder& finder) {
  if (stated_hosts.empty()) {
    throw invalid("host", "is needed: the file has results of a whole host, but does not name it.");
  }
  Ids hosts;
  std::string all_ids;
  for (const auto& [id, stated] : stated_hosts) {
    const auto& known = finder.with_id(id);
    const std::string host = known && stated.empty() ? known->device.host : stated;
    if (is_stated(host)) hosts.push_back(host);
    all_ids += id + " ";
  }
  const auto is_first = [&](const std::string& host) { return may_be_same_host(host, hosts[0]); };
  if (!hosts.empty() && std::ranges::all_of(hosts, is_first))
    return {finder.node_of(hosts[0]), MatchedBy::host};
  Device node = node_device(fmt::format("of-{:016x}", fnv1a(all_ids)));
  node.host.clear();
  return {node, MatchedBy::gpu_ids};
}

// Returns the ids of the GPUs that the user or the file names, each with its stated host.
std::map<std::string, std::string> named_gpus(const std::vector<ToolOutput>& outputs,
                                              const Ids& ids) {
  std::map<std::string, std::string> hosts;
  for (const ToolOutput& output : outputs) {
    for (const FileGpu& gpu : gpus_of(output)) {
      const Device& device = output.drafts[gpu.front()].run.device;
      if (!device.id.empty()) hosts.try_emplace(device.id, device.host);
    }
  }
  for (const std::string& id : ids) hosts.try_emplace(id);
  return hosts;
}

Device listed_node(const std::string& id, const std::string& stated_host, DeviceFinder& finder) {
  if (finder.with_id(id)) return {.id = id, .kind = DeviceKind::node, .host = stated_host};
  // The id may spell the host of a known node in another way.
  const std::string name = id.substr(kNodePrefix.size());
  if (stated_host.empty() || may_be_same_host(name, stated_host)) return finder.node_of(name);
  Device node = node_device(stated_host);
  node.id = id;
  return node;
}

// A node that is stored under another host's name would block that host's own files.
void check_node_name(const std::string& id, const std::string& stated_host,
                     const std::map<std::string, std::size_t>& file_hosts, DeviceFinder& finder) {
  if (stated_host.empty() || finder.with_id(id)) return;
  const std::string name = host_of_id(id, finder);
  if (may_be_same_host(name, stated_host)) return;
  if (!file_hosts.contains(name) && !finder.is_known_host(name)) return;
  throw invalid("device", "gives {} to the results of the host {}. Leave the nodes out.", id,
                quote(stated_host));
}

// The drafts that need a node, and the hosts that they name.
struct NodeDrafts {
  std::vector<std::pair<Device*, RunOrigin*>> nodes;
  std::map<std::string, std::size_t> hosts;  // Their numbers, in order of appearance.
};

NodeDrafts find_node_drafts(std::vector<ToolOutput>& outputs, const Ids& node_ids,
                            DeviceFinder& finder) {
  NodeDrafts found;
  for (ToolOutput& output : outputs) {
    for (std::size_t i = 0; i < output.drafts.size(); ++i) {
      DraftRun& draft = output.drafts[i];
      if (!needs_node(output, draft) || !has_result(draft)) continue;
      if (node_ids.size() == 1) move_to_group_host(draft, host_of_id(node_ids.front(), finder));
      Device& device = draft.run.device;
      found.nodes.emplace_back(&device, &output.origins[i]);
      if (!device.host.empty()) found.hosts.try_emplace(device.host, found.hosts.size());
    }
  }
  return found;
}

void assign_nodes(std::vector<ToolOutput>& outputs, const Ids& node_ids, const Ids& gpu_ids,
                  DeviceFinder& finder) {
  auto [nodes, hosts] = find_node_drafts(outputs, node_ids, finder);
  if (!node_ids.empty() && node_ids.size() != std::max<std::size_t>(hosts.size(), 1)) {
    throw invalid("device", "lists {} nodes, but the file has {}. Leave the nodes out.",
                  node_ids.size(), std::max<std::size_t>(hosts.size(), 1));
  }
  std::optional<std::pair<Device, MatchedBy>> of_gpus;
  for (const auto& [device, origin] : nodes) {
    const std::string host = device->host;
    if (node_ids.size() == 1 || (!node_ids.empty() && !host.empty())) {
      const std::string& id = node_ids[host.empty() ? 0 : hosts[host]];
      check_node_name(id, host, hosts, finder);
      *device = listed_node(id, host, finder);
      origin->matched_by = device->id == id ? MatchedBy::option : MatchedBy::host;
    } else if (!host.empty() || hosts.size() == 1) {
      *device = finder.node_of(host.empty() ? hosts.begin()->first : host);
      origin->matched_by = MatchedBy::host;
    } else {
      if (!of_gpus) of_gpus = node_of_gpus(named_gpus(outputs, gpu_ids), finder);
      std::tie(*device, origin->matched_by) = *of_gpus;
    }
  }
}

}  // namespace

std::string host_of_id(const std::string& id, DeviceFinder& finder) {
  if (const auto& known = finder.with_id(id))
    return is_stated(known->device.host) ? known->device.host : "";
  return id.starts_with(kNodePrefix) ? id.substr(kNodePrefix.size()) : "";
}

void assign_devices(std::vector<ToolOutput>& outputs, const Ids& ids, DeviceFinder& finder) {
  const bool has_nodes = std::ranges::any_of(outputs, [](const ToolOutput& output) {
    return std::ranges::any_of(output.drafts,
                               [&](const DraftRun& draft) { return needs_node(output, draft); });
  });
  Ids node_ids;
  Ids gpu_ids;
  for (const std::string& id : ids) {
    check_id("device", id);
    const auto& known = finder.with_id(id);
    const bool is_node = known ? known->device.kind == DeviceKind::node
                               : id.starts_with(kNodePrefix) && id != kNodePrefix;
    (has_nodes && is_node ? node_ids : gpu_ids).push_back(id);
  }
  assign_gpus(outputs, gpu_ids, finder);
  assign_nodes(outputs, node_ids, gpu_ids, finder);
}

}  // namespace vecbench::importing
