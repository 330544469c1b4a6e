#pragma once

#include "server/import/import.h"
#include "server/import/readers.h"

namespace vecbench::importing {

// What one reader found in a file.
struct ToolOutput {
  std::string_view tool;  // It is empty for our own files.
  bool is_lossless = false;
  std::vector<DraftRun> drafts;
  std::vector<RunOrigin> origins;  // One for each draft.
};

inline bool has_result(const DraftRun& draft) {
  return !draft.run.measurements.empty() || draft.run.error;
}

// Whether the draft is another tool's result for a whole host. Our own files name their nodes by
// id.
inline bool needs_node(const ToolOutput& output, const DraftRun& draft) {
  return draft.run.device.kind == DeviceKind::node && !output.tool.empty();
}

// Returns whether the host took part in the draft's run across several. If so, it is given the
// run's figures, while a crash stays with the host that printed it.
bool move_to_group_host(DraftRun& draft, std::string_view host);

// A GPU of a file, as the positions of its drafts.
using FileGpu = std::vector<std::size_t>;

// Returns the output's GPUs in order of appearance, including those without a result.
std::vector<FileGpu> gpus_of(const ToolOutput& output);

}  // namespace vecbench::importing
