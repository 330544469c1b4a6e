#include "server/import/measured_devices.h"

#include <algorithm>
#include <set>

#include "schema/util/host_spelling.h"
#include "server/import/device_names.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

// Returns the one visible GPU that has the stated id, serial or address, or null.
const Device* identify_visible(const Device& stated, const std::vector<Device>& visible) {
  using Test = bool (*)(const Device&, const Device&);
  const Test has_same_id = [](const Device& a, const Device& b) { return a.id == b.id; };
  for (const Test is_same : std::array<Test, 3>{has_same_id, has_same_serial, has_same_address}) {
    const auto matches = [&](const Device& gpu) { return is_same(stated, gpu); };
    if (std::ranges::count_if(visible, matches) == 1)
      return &*std::ranges::find_if(visible, matches);
  }
  return nullptr;
}

// Returns the visible GPU that each of the file's GPUs is, or null for one that is not known.
std::vector<const Device*> match_visible(const std::vector<const DraftRun*>& gpus,
                                         const std::vector<Device>& visible) {
  std::vector<const Device*> found;
  found.reserve(gpus.size());
  for (const DraftRun* gpu : gpus) found.push_back(identify_visible(gpu->run.device, visible));
  // A tool that lists more GPUs than it was shown does not number them as CUDA does.
  if (gpus.size() > visible.size()) return found;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (found[i] != nullptr) continue;
    const std::string& text = gpus[i]->gpu_index;
    auto index = to_count(text.substr(0, text.find_first_not_of("0123456789")));
    if (visible.size() == 1 || (!index && gpus.size() == visible.size())) index = i;
    if (!index || *index >= visible.size()) continue;
    const Device& device = visible[*index];
    if (!has_other_serial(gpus[i]->run.device, device) && std::ranges::count(found, &device) == 0)
      found[i] = &device;
  }
  return found;
}

void drop_results(DraftRun& draft, std::vector<std::string>& skipped) {
  if (!has_result(draft)) return;
  const Device& device = draft.run.device;
  const std::string name = join(std::array{device.host, draft.gpu_index, device.id}, " ");
  skipped.push_back(fmt::format(
      "The results of {} were left out, since that is none of the devices that the command ran on.",
      quote(trim(name))));
  draft.run.measurements.clear();
  draft.run.error.reset();
}

// Of an output that covers several hosts, only ours is kept. A single host's name is overruled.
void drop_other_hosts(ToolOutput& output, const std::string& ours,
                      std::vector<std::string>& skipped) {
  std::set<std::string> hosts;
  for (const DraftRun& draft : output.drafts) hosts.insert(draft.run.device.host);
  hosts.erase("");
  if (hosts.size() < 2) return;
  const auto is_elsewhere = [&](const DraftRun& draft) {
    return !draft.run.device.host.empty() && !may_be_same_host(draft.run.device.host, ours);
  };
  for (DraftRun& draft : output.drafts) {
    if (is_elsewhere(draft)) drop_results(draft, skipped);
  }
  std::erase_if(output.drafts, is_elsewhere);
}

}  // namespace

void assign_measured_devices(ToolOutput& output, const ImportOptions& options,
                             std::vector<std::string>& skipped) {
  std::vector<Device> visible = options.measured_on;
  const Device node = visible.back().kind == DeviceKind::node
                          ? visible.back()
                          : node_device(options.host.value_or(visible.back().host));
  std::erase_if(visible, [](const Device& device) { return device.kind == DeviceKind::node; });
  drop_other_hosts(output, options.host.value_or(node.host), skipped);
  output.origins.resize(output.drafts.size());

  std::vector<FileGpu> gpus = gpus_of(output);
  std::erase_if(gpus, [&](const FileGpu& gpu) {
    return output.drafts[gpu.front()].run.device.kind == DeviceKind::node;
  });
  std::vector<const DraftRun*> firsts;
  firsts.reserve(gpus.size());
  for (const FileGpu& gpu : gpus) firsts.push_back(&output.drafts[gpu.front()]);
  std::vector<const Device*> found = match_visible(firsts, visible);
  // A result that does not say which of several GPUs it is from is the node's.
  if (gpus.size() == 1 && found[0] == nullptr && visible.size() != 1) found[0] = &node;

  for (DraftRun& draft : output.drafts) {
    if (draft.run.device.kind == DeviceKind::node) draft.run.device = node;
  }
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    for (const std::size_t i : gpus[gpu]) {
      if (found[gpu] == nullptr) {
        drop_results(output.drafts[i], skipped);
      } else {
        output.drafts[i].run.device = *found[gpu];
      }
    }
  }
}

}  // namespace vecbench::importing
