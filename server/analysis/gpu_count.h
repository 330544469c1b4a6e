#pragma once

#include <optional>
#include <span>
#include <string>

#include "schema/model/device.h"
#include "schema/model/finding.h"

// Counts a node's GPUs, and says what it means if there are too few.
namespace vecbench::analysis {

// The code of the fault that `check --expect-gpus` stores, on a device of the kind `node`.
inline constexpr const char* kTooFewGpusCode = "too_few_gpus";
inline constexpr const char* kTooFewGpusAdvice =
    "Reboot the node, and reseat any GPU that stays missing. Once `vecbench check --expect-gpus` "
    "passes, resolve this finding.";

// Counts the cards among one host's devices. Retired cards do not count, a card's MIG slices count
// as one, and so do a card and the one that has replaced it at its PCI address.
int count_cards(std::span<const DeviceRecord> records);

// Returns the reason, with the health that it gives, if fewer GPUs were found than expected.
std::optional<Reason> too_few_gpus(int expected, int found, bool has_slices);

}  // namespace vecbench::analysis
