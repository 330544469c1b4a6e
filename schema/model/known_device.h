#pragma once

#include "schema/model/device.h"

namespace vecbench {

// A stored device, as an import needs to know it.
struct KnownDevice {
  Device device;
  std::optional<Timestamp> retired_at;
  bool is_only_imported = false;  // Whether all that is known of it came from other tools' files.
};

}  // namespace vecbench
