#pragma once

#include "schema/model/measurement.h"

// The notes with which an importer passes on another tool's verdict. A verdict belongs to one run,
// so it is never put in a figure's traits, which hold for the whole series.
namespace vecbench {

// The tool did not pass the run. The figure may show a slowdown, but not that the device is well.
inline constexpr const char* kNoPassNote = "no_pass";
// The measurement has no value, and stands for a test that passed.
inline constexpr const char* kPassOnlyNote = "pass_only";

}  // namespace vecbench
