#pragma once

#include <optional>
#include <span>
#include <string>

#include "schema/model/finding.h"
#include "server/analysis/peers.h"

// Rules for the device that stands for a whole host, whose findings name no GPU.
namespace vecbench::analysis {

bool is_about_whole_node(const Finding& finding);

// All such devices have the same model, so it takes their GPUs to tell which are alike. This says
// whether the group does not name them yet.
bool needs_gpu_models(const PeerGroup& group);

// Narrows the group to hosts with these GPUs. A host whose GPUs are not known has no peers.
std::optional<PeerGroup> with_gpu_models(PeerGroup group, std::span<const std::string> models);

}  // namespace vecbench::analysis
