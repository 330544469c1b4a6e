#pragma once

#include "schema/model/run.h"

namespace vecbench {

// The label of a run that names the version of the tool which measured it.
inline constexpr const char* kToolVersionLabel = "tool_version";
// The `trigger` label of a run that was read from another tool's file.
inline constexpr const char* kImportTrigger = "import";

// Such a run is not the device's own account of itself, wherever the run is later sent.
inline bool is_imported(const Labels& run_labels) {
  const auto trigger = run_labels.find(kTriggerLabel);
  return trigger != run_labels.end() && trigger->second == kImportTrigger;
}

}  // namespace vecbench
