#pragma once

#include "schema/model/measurement.h"

namespace vecbench {

inline constexpr const char* kCommandRevisionPrefix = "command:";

// Gives a configured command series of its own, since two may run one tool with other settings.
inline void add_command_to_key(SeriesKey& key, const std::string& command) {
  key.method_revision = kCommandRevisionPrefix + command +
                        (key.method_revision ? " " + *key.method_revision : std::string());
}

}  // namespace vecbench
