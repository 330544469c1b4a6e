#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "engine/jobs/plan.h"
#include "engine/process/stuck_processes.h"
#include "schema/model/device.h"
#include "schema/util/time.h"

namespace vecbench {

// Runs the site's --may-run command through /bin/sh, with the device's id in VECBENCH_DEVICE.
// Returns nothing if it exits with status 0 in time, and otherwise why the device may not be used.
// If the job would use `gpus`, it is asked about each of those instead.
std::optional<std::string> may_run_refusal(const std::string& command, const std::string& device_id,
                                           const std::vector<Device>& gpus, Seconds limit,
                                           const StuckProcesses& stuck_processes,
                                           const std::stop_token& stop);

// Returns a check that asks again if the job has had to wait since now, as one for a whole node
// does while other jobs end. It is empty without a command.
StartCheck may_run_again(const std::optional<std::string>& command, const std::string& device_id,
                         std::vector<Device> gpus, Seconds limit);

}  // namespace vecbench
