#include <fmt/ranges.h>

#include <map>

#include "engine/catalog/expand.h"
#include "engine/families/memory_family.h"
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

// One variant's measurements at one size, fastest first.
using Ranking = std::vector<const Measurement*>;

SweepBest best_of(const Ranking& ranking) {
  const Measurement& first = *ranking.front();
  SweepBest best{first.key.variant, first.key.block_size, first.value.value_or(0)};
  for (const Measurement* m : ranking) {
    if (m != &first && m->key.block_size && is_tie(first, *m))
      best.tied_block_sizes.push_back(m->key.block_size.value_or(0));
  }
  std::ranges::sort(best.tied_block_sizes);
  return best;
}

std::string describe_blocks(const SweepBest& best) {
  if (!best.block_size) return "";
  const std::string ties =
      best.tied_block_sizes.empty()
          ? ""
          : fmt::format(" (a tie with {})", fmt::join(best.tied_block_sizes, ", "));
  return fmt::format(" with blocks of {}{}", *best.block_size, ties);
}

std::string explain_small_blocks(const Ranking& ranking) {
  const Measurement& best = *ranking.front();
  const Measurement& worst = *ranking.back();
  if (!worst.has_note(kSmallBlocksNote) || is_tie(best, worst)) return "";
  return fmt::format(
      " With blocks of {}, {} is {:.0f}% slower: a GPU starts only so many blocks a second, and "
      "blocks that small move too little data to keep the memory busy.",
      worst.key.block_size.value_or(0), worst.key.variant,
      100 * (1 - (worst.value.value_or(0) / best.value.value_or(1))));
}

std::string describe(const SweepSize& size, const std::vector<Ranking>& rankings) {
  std::vector<std::string> parts;
  parts.reserve(size.best.size());
  for (const SweepBest& best : size.best) {
    parts.push_back(fmt::format("{} reaches {:.1f} GB/s{}", best.variant, best.gb_per_s,
                                describe_blocks(best)));
  }
  std::string text = fmt::format("At n = {}, {}", size.n, join(parts, ", and "));
  if (size.gain) {
    text += is_tie(*rankings[0].front(), *rankings[1].front())
                ? ": a tie"
                : fmt::format(": a gain of {:.2f}x", *size.gain);
  }
  return text + "." + explain_small_blocks(rankings.front());
}

Summary summarise_sweep(const Run& run) {
  std::map<std::uint64_t, std::map<std::string, Ranking>> measured;
  for (const Measurement& m : run.measurements) {
    if (m.value) measured[m.key.n][m.key.variant].push_back(&m);
  }
  std::string text = "No measurement gave a figure.";
  std::vector<SweepSize> sizes;
  for (auto& [n, by_variant] : measured) {
    SweepSize size{n};
    std::vector<Ranking> rankings;
    for (const std::string& variant : {std::string("naive"), improved_variant(run.device)}) {
      Ranking& ranking = by_variant[variant];
      if (ranking.empty()) continue;
      std::ranges::stable_sort(ranking, std::greater(), &Measurement::value);
      size.best.push_back(best_of(rankings.emplace_back(ranking)));
    }
    if (rankings.empty()) continue;
    if (size.best.size() == 2) size.gain = rounded(size.best[1].gb_per_s / size.best[0].gb_per_s);
    text = describe(size, rankings);
    sizes.push_back(std::move(size));
  }
  return {.text = text, .sweep = sizes};
}

}  // namespace

Suite sweep_suite() {
  return {"sweep",
          {"n", "block_size", "dtype", "cache", "seed", "sampling"},
          plan_sweep,
          summarise_sweep};
}

}  // namespace vecbench
