#include "server/analysis/whole_node.h"

#include <fmt/core.h>

#include <map>

#include "schema/util/text.h"

namespace vecbench::analysis {

bool is_about_whole_node(const Finding& finding) {
  return finding.model == node_device("").model ||
         finding.device_id == node_device(finding.host).id;
}

bool needs_gpu_models(const PeerGroup& group) {
  return group.model == node_device("").model && !group.series.params.contains("gpu");
}

std::optional<PeerGroup> with_gpu_models(PeerGroup group, std::span<const std::string> models) {
  std::map<std::string, int> counts;
  for (const std::string& model : models) ++counts[model];
  if (counts.empty() || counts.contains(kUnknownName)) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [model, count] : counts) parts.push_back(fmt::format("{} x {}", count, model));
  group.platform = join(parts, ", ");
  return group;
}

}  // namespace vecbench::analysis
