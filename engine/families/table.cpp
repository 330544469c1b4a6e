#include "engine/families/table.h"

#include "engine/backends/cpu/kernels.h"
#include "engine/backends/cuda/gpu.h"
#include "engine/families/memory_family.h"
#include "engine/families/unit_family.h"

namespace vecbench {

std::vector<FamilyPointer> standard_families(const Kernels& kernels, const UnitCode& unit_code) {
  return {
      std::make_shared<MemoryFamily>(kernels),
      roundtrip_family(),
      copy_family(),
      launch_family(),
      std::make_shared<UnitFamily>(unit_code),
      soak_family(kernels, unit_code),
      scan_family(kernels),
      user_add_family(),
  };
}

Kernels standard_kernels() {
  Kernels kernels = gpu::variants();
  kernels.push_back({"naive", "1", cpu::naive_kernel()});
  kernels.push_back({"tuned", "1", cpu::tuned_kernels().front()});
  return kernels;
}

UnitCode standard_unit_code() { return gpu::unit_code(); }

}  // namespace vecbench
