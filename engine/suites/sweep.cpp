#include <fmt/core.h>

#include <map>

#include "engine/catalog/expand.h"
#include "engine/measuring/statistics.h"
#include "engine/suites/suite.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

// A CPU has no blocks and no float4, so there the plain loop is compared with `tuned`.
std::string improved_variant(const Device& device) {
  return device.kind == DeviceKind::gpu ? "float4" : "tuned";
}

std::vector<BenchmarkCase> plan_sweep(const JobRequest& request, const Device& device,
                                      const Catalog& catalog) {
  if (request.dtype && request.dtype->size() > 1)
    throw invalid("dtype", "takes one value in a sweep.");
  JobRequest sweep = request;
  sweep.variant = {"naive", improved_variant(device)};
  if (!sweep.n)
    sweep.n = sizes_that_fit({1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000}, device);
  if (!sweep.block_size && device.kind == DeviceKind::gpu)
    sweep.block_size = {64, 128, 256, 512, 1024};
  if (sweep.sampling == SamplingRequest()) {
    sweep.sampling = {.max_samples = 1000, .min_time = Seconds(0.02), .tolerance = 0.005};
    sweep.sampling.max_time = Seconds(device.kind == DeviceKind::gpu ? 0.05 : 0.3);
  }
  return expand(sweep, device, catalog);
}

std::string describe(const SweepSize& size) {
  std::vector<std::string> parts;
  parts.reserve(size.best.size());
  for (const SweepBest& best : size.best) {
    parts.push_back(
        fmt::format("{} reaches {:.1f} GB/s{}", best.variant, best.gb_per_s,
                    best.block_size ? fmt::format(" with blocks of {}", *best.block_size) : ""));
  }
  std::string text = fmt::format("At n = {}, {}", size.n, join(parts, ", and "));
  if (size.gain) text += fmt::format(": a gain of {:.2f}x", *size.gain);
  return text + ".";
}

Summary summarise_sweep(const Run& run) {
  std::map<std::uint64_t, std::map<std::string, SweepBest>> best;
  for (const Measurement& m : run.measurements) {
    if (!m.value) continue;
    SweepBest& so_far = best[m.key.n][m.key.variant];
    if (*m.value > so_far.gb_per_s) so_far = {m.key.variant, m.key.block_size, *m.value};
  }
  std::vector<SweepSize> sizes;
  for (const auto& [n, by_variant] : best) {
    SweepSize size{n};
    for (const std::string& variant : {std::string("naive"), improved_variant(run.device)}) {
      if (by_variant.contains(variant)) size.best.push_back(by_variant.at(variant));
    }
    if (size.best.size() == 2) size.gain = rounded(size.best[1].gb_per_s / size.best[0].gb_per_s);
    sizes.push_back(std::move(size));
  }
  return {.text = sizes.empty() ? "No measurement gave a figure." : describe(sizes.back()),
          .sweep = sizes};
}

}  // namespace

Suite sweep_suite() {
  return {"sweep",
          {"n", "block_size", "dtype", "cache", "seed", "sampling"},
          plan_sweep,
          summarise_sweep};
}

}  // namespace vecbench
