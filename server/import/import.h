#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/run.h"
#include "schema/util/time.h"

namespace vecbench {

// Facts that a file may lack, which the user supplies.
struct ImportOptions {
  std::vector<std::string> devices;  // The ids, in the order of the file's GPUs.
  std::optional<std::string> model;
  std::optional<std::string> host;
  std::optional<Timestamp> started_at;

  // Set if vecbench itself ran the tool: the GPUs that the tool could see, in CUDA's order, and
  // then their `node` device. `host` and `started_at` then overrule what the output says.
  std::vector<Device> measured_on;
};

struct Imported {
  std::string format;                // Such as "nvbench-json". Several are joined by +.
  std::vector<Run> runs;             // There is at least one. An unknown model or host is empty.
  bool is_lossless = true;           // True only for vecbench's JSON, which loses no field.
  std::vector<std::string> skipped;  // Messages that say what was left out, and why.
};

// Reads a result file of any known format. The same file and options always give the same runs,
// which POST /runs would accept, apart from an empty model or host. A bad file throws a Problem,
// whose field is device, model, host or started_at if that option would fix it.
Imported import_runs(std::string_view bytes, const ImportOptions& options);

}  // namespace vecbench
