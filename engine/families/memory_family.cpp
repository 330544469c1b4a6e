#include "engine/families/memory_family.h"

#include <fmt/core.h>

#include <bit>

#include "engine/measuring/statistics.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

constexpr int kWarpSize = 32;
constexpr std::uint64_t kMaxGridSize = 0x7FFFFFFF;

// A derived family's benchmark is an add.
Op op_of(std::string_view benchmark) {
  return static_cast<Op>(find_name(benchmark, MemoryFamily::kOperations).value_or(0));
}

// An H100 starts about 1.7 blocks a nanosecond, so each must move some 2 kB to keep its memory
// busy. With few blocks, the cost of the launch matters more.
bool has_small_blocks(std::uint64_t bytes_moved, const Measurement& m) {
  const std::uint64_t blocks = m.key.grid_size.value_or(0);
  return blocks >= 10'000 && bytes_moved / blocks < 2000;
}

}  // namespace

Axes MemoryFamily::axes(const Device& device, std::string_view benchmark) const {
  Axes axes{.dtypes = {kArrayDtypes.begin(), kArrayDtypes.end()}, .takes_cache = true};
  for (const auto& [name, revision, code] : kernels_) {
    const auto* found = std::get_if<GpuKernel>(&code);
    const GpuKernel gpu = found != nullptr ? *found : GpuKernel();
    if ((found != nullptr) != (device.kind == DeviceKind::gpu)) continue;
    if (gpu.only_adds && op_of(benchmark) != Op::add) continue;
    axes.variants.push_back(
        {name, revision, name == "tuned", gpu.takes_block_size, gpu.takes_blocks_per_sm});
  }
  return axes;
}

const NamedKernel& MemoryFamily::kernel_for(const BenchmarkCase& item) const {
  for (const NamedKernel& kernel : kernels_) {
    if (kernel.name == item.variant &&
        std::holds_alternative<CpuKernel>(kernel.code) == item.on_cpu())
      return kernel;
  }
  throw std::logic_error("There is no kernel " + item.variant);
}

ArrayFamily::ArrayUse MemoryFamily::array_use(const BenchmarkCase& item) const {
  const Op op = op_of(item.benchmark);
  const unsigned moved = cost_of(op).reads + cost_of(op).writes;
  return item.on_cpu() ? ArrayUse{op, 3, moved, 32'000'000, 65'536}
                       : ArrayUse{op, 3, moved, 1'500'000'000, 256};
}

// The default size is far beyond the cache.
std::uint64_t MemoryFamily::default_n(const BenchmarkCase& item) const {
  const std::uint64_t usual = std::uint64_t{1} << (item.on_cpu() ? 25U : 28U);
  return shrink_to_fit(item, std::max(usual, std::bit_ceil(evicting_n(item))));
}

void MemoryFamily::check(const BenchmarkCase& item) const {
  ArrayFamily::check(item);
  if (!item.block_size) return;
  const int block_size = *item.block_size;
  if (is_reduction(op_of(item.benchmark)) && block_size % kWarpSize != 0) {
    throw invalid("block_size", "must be a multiple of {} for {}, not {}.", kWarpSize,
                  item.benchmark, block_size);
  }
  const auto& kernel = std::get<GpuKernel>(kernel_for(item).code);
  const std::uint64_t per_thread =
      std::max<std::uint64_t>(1, kernel.bytes_per_access / size_of(dtype_of(item)));
  const std::uint64_t smallest = divide_up(item.n, per_thread * kMaxGridSize);
  if (!kernel.takes_blocks_per_sm && static_cast<std::uint64_t>(block_size) < smallest) {
    throw invalid("block_size",
                  "{} is too small for {} at n = {}: a grid has at most {} blocks. Use "
                  "{} or more.",
                  block_size, item.variant, item.n, kMaxGridSize, smallest);
  }
}

std::unique_ptr<Workload> MemoryFamily::prepare(const MeasurementContext& context) const {
  const BenchmarkCase& item = context.item;
  require_memory(item, context.backend.free_memory());
  return context.backend.prepare_kernel(kernel_for(item), item, layout(item));
}

Figure MemoryFamily::figure(const BenchmarkCase& item) const {
  Figure figure{kBandwidthUnit};
  if (uses_host(item)) return figure;
  // In a short launch, fixed costs that differ from card to card outweigh the memory's speed.
  figure.traits.varies_widely = item.n < (1U << 24U);
  if (item.n >= (1U << 26U)) figure.traits.noise_pct = 0.15;
  const bool is_fast = item.variant == "tuned" || item.variant == "cub" ||
                       (item.variant == "float4" && item.block_size == 256);
  figure.traits.near_peak = is_fast && item.benchmark == "add" && item.dtype == "f32" &&
                            item.cache == CacheMode::cold && item.n >= (1U << 28U);
  return figure;
}

void MemoryFamily::set_value(const BenchmarkCase& item, Milliseconds time,
                             Measurement& measurement) const {
  ArrayFamily::set_value(item, time, measurement);
  if (const auto peak = item.device.peak_gb_per_s)
    measurement.percent_of_peak = rounded(100 * measurement.value.value_or(0) / *peak);
}

void MemoryFamily::add_notes(const BenchmarkCase& item, Measurement& m) const {
  const auto add = [&](const char* code, const std::string& text) {
    m.notes.push_back({code, text});
  };
  note_if_launch_bound(item, Milliseconds(0.010), m);  // A launch alone takes 1 to 4 us.
  if (m.key.cache == CacheMode::warm) {
    add("warm_cache", "The same buffers were used for every launch, so the cache may have helped.");
    if (bytes_moved(item) <= item.device.cache_bytes.value_or(0)) {
      add("cache_resident",
          "The data fits in the cache, so this is the speed of the cache and not of the memory.");
    }
  }
  if (const int block_size = m.key.block_size.value_or(0); block_size % kWarpSize != 0) {
    add("partial_warp",
        fmt::format("A block of {} is not a multiple of the warp's 32 threads, so some lanes idle.",
                    block_size));
  }
  if (has_small_blocks(bytes_moved(item), m)) {
    add(kSmallBlocksNote,
        "Each block moves little data, and a GPU starts only so many blocks a second. That rate, "
        "and "
        "not the memory, may set this figure.");
  }
  if (const double occupancy = m.occupancy.value_or(1); occupancy < 0.5) {
    add("low_occupancy", fmt::format("This launch shape fills {:.0f}% of each SM, which may be too "
                                     "little to hide the memory's latency.",
                                     occupancy * 100));
  }
}

}  // namespace vecbench
