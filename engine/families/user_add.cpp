#include "engine/backends/cuda/gpu.h"
#include "engine/families/cuda/workloads.h"
#include "engine/families/memory_family.h"
#include "engine/families/table.h"

namespace vecbench {
namespace {

// A user's own vector add, which is laid out, timed and verified as our kernels are.
class UserAddFamily final : public MemoryFamily {
 public:
  UserAddFamily() : MemoryFamily({}, {.benchmarks = {kUserBenchmark}, .only_in_suite = true}) {}

  [[nodiscard]] Axes axes(const Device& /*device*/, std::string_view /*benchmark*/) const override {
    return {.variants = {{.name = kUserVariant, .takes_block_size = true}}};
  }

  [[nodiscard]] std::string describe(const BenchmarkCase& item) const override {
    return item.user_kernel.value_or(UserKernel()).name;
  }

  [[nodiscard]] std::unique_ptr<Workload> prepare(
      const MeasurementContext& context) const override {
    require_memory(context.item, context.backend.free_memory());
    if constexpr (gpu::kIsBuilt) return gpu::user_workload(context, layout(context.item));
    throw gpu::not_built();
  }

  [[nodiscard]] Measurement measure(const MeasurementContext& context) const override {
    Measurement measurement = MemoryFamily::measure(context);
    measurement.key.benchmark = kDefaultBenchmark;
    measurement.traits.affects_health = false;
    return measurement;
  }
};

}  // namespace

FamilyPointer user_add_family() { return std::make_shared<UserAddFamily>(); }

}  // namespace vecbench
