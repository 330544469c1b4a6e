#pragma once

#include "engine/measuring/family.h"

// The benchmark families of vecbench. Each has one file in this folder and one row in table.cpp.
namespace vecbench {

using FamilyPointer = std::shared_ptr<const Family>;
using Kernels = std::vector<NamedKernel>;

// Returns every family. Those that run array kernels offer `kernels` as their variants.
std::vector<FamilyPointer> standard_families(const Kernels& kernels, const UnitCode& unit_code);

// These return this build's array kernels and its compute units' kernels, without loading the
// driver.
Kernels standard_kernels();
UnitCode standard_unit_code();

FamilyPointer roundtrip_family();
FamilyPointer copy_family();
FamilyPointer launch_family();
FamilyPointer user_add_family();
FamilyPointer soak_family(const Kernels& kernels, const UnitCode& unit_code);
FamilyPointer scan_family(const Kernels& kernels);

}  // namespace vecbench
