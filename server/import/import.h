#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/import_result.h"
#include "schema/model/known_device.h"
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

  // The time of a run that has no other. Unlike `started_at`, it never contradicts the file.
  std::optional<Timestamp> default_time;
};

// The stored devices, among which an import looks for those that a file describes.
class KnownDevices {
 public:
  virtual ~KnownDevices() = default;

  virtual std::optional<KnownDevice> with_id(const std::string& id) = 0;
  // The host may be spelled with or without its domain.
  virtual std::vector<KnownDevice> on_host(const std::string& host) = 0;
  virtual std::vector<KnownDevice> with_serials(const std::vector<std::string>& serials) = 0;
};

struct RunOrigin {
  MatchedBy matched_by = MatchedBy::option;
  bool is_complete = false;  // Whether it is our JSON, and itself names its model and host.
};

struct Imported {
  std::string format;                // Such as "nvbench-json". Several are joined by +.
  std::vector<Run> runs;             // There is at least one. An unknown model or host is empty.
  bool is_lossless = true;           // True only for vecbench's JSON, which loses no field.
  std::vector<std::string> skipped;  // Messages that say what was left out, and why.
  std::vector<RunOrigin> origins;    // One for each run.
};

// Reads a result file of any known format. The same file, options and known devices always give the
// same runs, which POST /runs would accept, apart from an empty model or host. A bad file throws a
// Problem, whose field is device, model, host or started_at if that option would fix it. In its
// message, an option either starts a sentence or is followed by "=".
Imported import_runs(std::string_view bytes, const ImportOptions& options,
                     KnownDevices* known = nullptr);

}  // namespace vecbench
