#include "server/import/tool_output.h"

#include <algorithm>
#include <map>

#include "schema/util/host_spelling.h"

namespace vecbench::importing {

bool move_to_group_host(DraftRun& draft, std::string_view host) {
  const auto found = std::ranges::find_if(
      draft.group_hosts, [&](const std::string& each) { return may_be_same_host(each, host); });
  if (found == draft.group_hosts.end()) return false;
  if (!draft.run.measurements.empty()) draft.run.device.host = *found;
  return true;
}

std::vector<FileGpu> gpus_of(const ToolOutput& output) {
  std::map<std::string, std::size_t> numbers;
  std::vector<FileGpu> gpus;
  for (std::size_t i = 0; i < output.drafts.size(); ++i) {
    const DraftRun& draft = output.drafts[i];
    const Device& device = draft.run.device;
    if (needs_node(output, draft)) continue;
    const std::string name =
        !device.id.empty()
            ? device.id
            : fmt::format("{}\n{}\n{}\n{}\n{}", device.host, draft.gpu_index, device.model,
                          device.serial.value_or(""), device.pci_address.value_or(""));
    const auto [entry, is_new] = numbers.try_emplace(name, gpus.size());
    if (is_new) gpus.emplace_back();
    gpus[entry->second].push_back(i);
  }
  return gpus;
}

}  // namespace vecbench::importing
