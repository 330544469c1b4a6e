#pragma once

#include "server/cli/check_device.h"

// The part of `vecbench check` that judges the machine as a whole.
namespace vecbench::cli {

// Adds a reason to the results if fewer GPUs are visible than expected. Returns it if it fails the
// machine.
std::optional<Reason> check_gpu_count(const CheckContext& check, int expected);

// Stores the lack of GPUs as a fault of the node, in the service and at the hub if there are any.
// No card can hold this fault, since the absent one may never have been seen.
void store_too_few_gpus(const CheckContext& check, const Reason& reason);

// Adds the host's `node` device to the results if it has open findings that affect health.
void check_node_findings(const CheckContext& check, const std::string& host);

// Says that --device names the node, for which --also has no command.
void refuse_to_check_node(const CheckContext& check);

}  // namespace vecbench::cli
