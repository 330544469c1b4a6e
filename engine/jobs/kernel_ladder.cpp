#include "engine/jobs/kernel_ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engine/measuring/statistics.h"
#include "schema/util/problem.h"

namespace vecbench {
namespace {

constexpr auto kLadder = std::to_array<std::string_view>({"naive", "float4", "cub", "tuned"});
// This leaves room for the indexes of the last block.
constexpr std::uint64_t kLargest32BitCount = 2'000'000'000;

bool is_users(const Measurement& m) { return m.key.variant == kUserVariant; }

// Returns the variant's fastest measurement at the largest size. The run is sorted.
const Measurement* best_of(const Run& run, std::string_view variant) {
  const Measurement* best = nullptr;
  for (const Measurement& m : run.measurements) {
    if (m.value && m.key.variant == variant && m.key.n == run.measurements.back().key.n) best = &m;
  }
  return best;
}

std::string compare_with(const Measurement& yours, const Measurement& ours) {
  if (is_tie(yours, ours)) return "as fast as " + ours.key.variant;
  const double change_pct = 100 * ((yours.value.value_or(0) / ours.value.value_or(1)) - 1);
  return fmt::format("{:.1f}% {} than {}", std::abs(change_pct),
                     change_pct > 0 ? "faster" : "slower", ours.key.variant);
}

std::optional<Summary> summarise_ladder(const Run& run, const UserKernel& kernel) {
  const Measurement* yours = best_of(run, kUserVariant);
  const Measurement* naive = best_of(run, "naive");
  const Measurement* float4 = best_of(run, "float4");
  const Measurement* tuned = best_of(run, "tuned");
  if (yours == nullptr || naive == nullptr || float4 == nullptr || tuned == nullptr)
    return std::nullopt;
  std::string text = fmt::format("{} is correct, and reaches {:.1f} GB/s at n = {}: {}, and {}.",
                                 kernel.name, yours->value.value_or(0), yours->key.n,
                                 compare_with(*yours, *naive), compare_with(*yours, *tuned));
  if (kernel.elements_per_thread == 1 && float4->value > yours->value && !is_tie(*yours, *float4)) {
    text +=
        " In float4 a thread loads 16 bytes at once, which keeps more data on its way from memory. "
        "To try that, handle several elements in a thread and set --elements-per-thread.";
  }
  return Summary{text};
}

}  // namespace

Plan plan_ladder(JobRequest request, const Device& gpu, const Catalog& catalog,
                 const UserKernel& kernel) {
  if (request.dtype && request.dtype != std::vector{kernel.dtype})
    throw invalid("--dtype", "must be left out: {} works on {}.", kernel.name, kernel.dtype);
  request.dtype = {kernel.dtype};
  request.variant.emplace();
  for (const Variant& variant : catalog.family("add").axes(gpu, "add").variants) {
    if (std::ranges::count(kLadder, variant.name) > 0) request.variant->emplace_back(variant.name);
  }
  Plan plan = make_plan(request, gpu, catalog);
  std::vector<BenchmarkCase> users;
  for (BenchmarkCase& item : plan.cases) {
    item.notes.clear();  // They say only that some of our kernels choose their own block size.
    if (item.variant != "naive") continue;
    if (item.n > kLargest32BitCount && !kernel.has_64_bit_count) {
      throw invalid("--n", "must be at most {} for {}, whose count has 32 bits.",
                    kLargest32BitCount, kernel.name);
    }
    BenchmarkCase& user = users.emplace_back(item);
    std::tie(user.benchmark, user.variant) = std::pair{kUserBenchmark, kUserVariant};
    user.user_kernel = kernel;
  }
  plan.cases.insert(plan.cases.begin(), users.begin(), users.end());
  return plan;
}

Outcome conclude_ladder(Outcome outcome, const UserKernel& kernel) {
  const std::vector<Measurement> none;
  const std::vector<Measurement>& measured = outcome.run ? outcome.run->measurements : none;
  const auto wrong = std::ranges::find_if(measured, &Measurement::is_wrong);
  // The user's cases come first, so an error before any of ours has finished is taken for theirs.
  const bool is_in_users =
      wrong != measured.end() ? is_users(*wrong) : std::ranges::all_of(measured, is_users);
  if (outcome.error && is_in_users) {
    JobError& error = *outcome.error;
    if (wrong != measured.end()) {
      error.detail = fmt::format(
          "{} passed at smaller sizes, but {} Look for a race, or an index that overflows or "
          "passes through a float.",
          kernel.name, error.detail);
    }
    return {error, std::nullopt};
  }
  if (!outcome.run) return outcome;
  std::ranges::stable_sort(outcome.run->measurements, {},
                           [](const Measurement& m) { return std::pair(m.key.n, m.value); });
  outcome.run->summary = summarise_ladder(*outcome.run, kernel);
  return outcome;
}

}  // namespace vecbench
