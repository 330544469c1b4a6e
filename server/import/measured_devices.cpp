#include "server/import/measured_devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/util/host_spelling.h"
#include "server/import/device_names.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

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

// Adds what the draft shows of a failure to the node's run, under the tool's name for the GPU.
void copy_failure(const DraftRun& draft, Run& node) {
  for (Measurement m : draft.run.measurements) {
    if (!m.is_wrong() && !(m.telemetry && m.telemetry->xids)) continue;
    m.value.reset();
    m.time.reset();
    node.measurements.push_back(std::move(m));
  }
  const bool is_wrong = std::ranges::any_of(draft.run.measurements, &Measurement::is_wrong);
  if (!draft.run.error && !is_wrong) return;
  const JobError error =
      draft.run.error.value_or(JobError{ErrorCode::wrong_result, "It gave a wrong result."});
  const Device& device = draft.run.device;
  const std::string name = join(std::array{draft.gpu_index, device.id}, " ");
  add_failure(node, error.code, fmt::format("The tool's GPU {}: {}", trim(name), error.detail));
}

// Returns the position of the node's failed run, or else of a new one. A job keeps one error for
// each device, so all of the node's failures go into one.
std::size_t failed_node_draft(ToolOutput& output) {
  const auto found = std::ranges::find_if(output.drafts, [](const DraftRun& draft) {
    return draft.run.device.kind == DeviceKind::node && draft.run.error;
  });
  const auto position = static_cast<std::size_t>(found - output.drafts.begin());
  if (position == output.drafts.size()) {
    output.drafts.push_back(node_draft(""));
    output.drafts.back().run.id = "unnamed";  // The job gives its runs their ids.
  }
  return position;
}

// Of an output that covers several hosts, only ours is kept. A single host's name is overruled.
void drop_other_hosts(ToolOutput& output, const std::string& ours,
                      std::vector<std::string>& skipped) {
  std::set<std::string> hosts;
  for (DraftRun& draft : output.drafts) {
    move_to_group_host(draft, ours);
    hosts.insert(draft.run.device.host);
  }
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
  const std::size_t failed_node = failed_node_draft(output);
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
  // A command for one GPU has the node's results counted as that GPU's. So if it was found in the
  // output, the failure of another is left to that one's own job.
  const bool is_of_one_gpu = visible.size() == 1 && std::ranges::count(found, visible.data()) > 0;

  for (DraftRun& draft : output.drafts) {
    if (draft.run.device.kind == DeviceKind::node) draft.run.device = node;
  }
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    for (const std::size_t i : gpus[gpu]) {
      if (found[gpu] == nullptr) {
        if (!is_of_one_gpu) copy_failure(output.drafts[i], output.drafts[failed_node].run);
        drop_results(output.drafts[i], skipped);
      } else {
        output.drafts[i].run.device = *found[gpu];
      }
    }
  }
}

}  // namespace vecbench::importing
