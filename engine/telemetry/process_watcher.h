#pragma once

#include <set>

#include "engine/telemetry/nvml.h"

namespace vecbench {

// Tells the processes of a configured command from others that use a GPU.
class ProcessWatcher {
 public:
  // Returns whether a process that does not descend from `ancestor` is among the users, or nothing
  // if that cannot be told.
  std::optional<bool> has_others(const Nvml::Users& users, int ancestor);

 private:
  std::set<int> own_;  // The ids of the users that were found to be descendants.
};

}  // namespace vecbench
