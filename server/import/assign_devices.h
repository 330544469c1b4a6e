#pragma once

#include "server/import/device_finder.h"

namespace vecbench::importing {

// Returns the host that a device's id shows, or "": a known device's, or NAME for `node-NAME`.
std::string host_of_id(const std::string& id, DeviceFinder& finder);

// Gives a device to every draft that has a result: from its own id, from the ids that the user
// gave, or from the known devices. Throws a Problem rather than guess.
void assign_devices(std::vector<ToolOutput>& outputs, const std::vector<std::string>& ids,
                    DeviceFinder& finder);

}  // namespace vecbench::importing
