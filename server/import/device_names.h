#pragma once

#include "schema/model/device.h"

// Compares the names by which different tools know one device.
namespace vecbench::importing {

// "H100" agrees with "NVIDIA H100 80GB HBM3", but "A10" not with "A100", and "NVIDIA H200" not
// with "NVIDIA H200 NVL".
bool may_be_same_model(std::string_view a, std::string_view b);

// These are false unless both devices have a serial number. Tools print 0 or N/A for none.
bool has_same_serial(const Device& a, const Device& b);
bool has_other_serial(const Device& a, const Device& b);
bool has_serial(const Device& device);

// An address may lack its domain and function, or be a bus alone, such as "0x1a".
bool has_same_address(const Device& a, const Device& b);

// Returns the address as CUDA prints it, like 0000:1a:00.0, or nothing if it lacks a part.
std::optional<std::string> full_address(const Device& device);

// Whether a model or host is neither empty nor "unknown".
inline bool is_stated(const std::string& name) { return !name.empty() && name != kUnknownName; }

}  // namespace vecbench::importing
