#pragma once

#include "engine/backends/cuda/gpu.h"
#include "engine/measuring/family.h"

// The families' workloads that call CUDA. A CPU-only build does not define these functions, so call
// them only under `if constexpr (gpu::kIsBuilt)`.
namespace vecbench::gpu {

// Every round trip adds with the float4 kernel, in blocks of this size.
inline constexpr unsigned kRoundtripBlockSize = 256;

std::unique_ptr<Workload> roundtrip_workload(const MeasurementContext& context,
                                             const Layout& layout);
// A round trip through unified memory. Throws a Failure if the GPU cannot migrate pages on demand.
std::unique_ptr<Workload> managed_workload(const MeasurementContext& context, const Layout& layout,
                                           bool prefetches);
std::unique_ptr<Workload> copy_workload(const MeasurementContext& context, const Layout& layout,
                                        bool to_device);
std::unique_ptr<Workload> launch_workload(const MeasurementContext& context, int launches);
// Checks the case's user kernel at awkward sizes, and readies it for timing. If the kernel is
// wrong, crashes or hangs, throws a Failure of the code wrong_result that explains the bug.
std::unique_ptr<Workload> user_workload(const MeasurementContext& context, const Layout& layout);

}  // namespace vecbench::gpu
