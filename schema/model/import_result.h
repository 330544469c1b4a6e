#pragma once

#include "schema/model/replies.h"

namespace vecbench {

// How an imported run's device was found. `option` is the option `device`, and `id` an id in the
// file. `host` gives a node, and `gpu_ids` a node whose host is not known.
enum class MatchedBy : std::uint8_t { option, id, serial, pci_address, only_gpu, host, gpu_ids };
constexpr auto names_of(MatchedBy /*tag*/) {
  return std::to_array<std::string_view>(
      {"option", "id", "serial", "pci_address", "only_gpu", "host", "gpu_ids"});
}

// Where one of an import's runs went.
struct ImportMatch {
  std::string run_id;
  MatchedBy matched_by = MatchedBy::option;
  bool new_device = false;
  bool duplicate = false;
};

// The answer of POST /imports.
struct ImportResult : ImportReply {
  std::vector<ImportMatch> matches;  // One for each of `runs`, in the same order.
};

}  // namespace vecbench
