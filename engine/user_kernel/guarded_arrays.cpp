#include "engine/user_kernel/guarded_arrays.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/arrays/layout.h"
#include "engine/arrays/pattern.h"

namespace vecbench {
namespace {

// A kernel that handles more elements a thread than it was said to should still stay in the guard.
constexpr std::uint64_t kBlocksInGuard = 16;

// Shows a value of the dtype. The 16-bit ones are shown as their bits.
std::string show_element(std::uint64_t bits, Dtype dtype) {
  const auto word = static_cast<std::uint32_t>(bits);
  if (dtype == Dtype::f64) return fmt::format("{}", cast_bits<double>(bits));
  if (dtype == Dtype::f32) return fmt::format("{}", cast_bits<float>(word));
  if (dtype == Dtype::i32) return fmt::format("{}", cast_bits<std::int32_t>(word));
  return fmt::format("{:#06x}", word);
}

std::string count_elements(std::int64_t count) {
  return fmt::format("{} element{}", count, count == 1 ? "" : "s");
}

}  // namespace

GuardedArrays::GuardedArrays(const Pattern& pattern, std::uint64_t n, std::uint64_t per_block)
    : pattern_(pattern),
      n_(static_cast<std::int64_t>(n)),
      per_block_(static_cast<std::int64_t>(per_block)),
      guard_(round_up(kBlocksInGuard * per_block, kSlotAlignment)) {
  const std::uint64_t total = n + (2 * guard_);
  for (std::vector<std::byte>& array : before_) array.resize(total * size_of(pattern.dtype));
  // The inputs' guards hold numbers too, so that a sum of them differs from kPoison.
  const Slots all{
      before_[0].data(), before_[1].data(), before_[2].data(), total, total, 1, pattern};
  for (std::uint64_t i = 0; i < total; ++i) fill_index(all, i);
}

std::uint64_t GuardedArrays::at(const std::vector<std::byte>& array, std::int64_t index) const {
  return load_bits(array.data(), guard_ + static_cast<std::uint64_t>(index), pattern_.dtype);
}

std::optional<std::string> GuardedArrays::explain(const Contents& after) const {
  if (after[0] != before_[0] || after[1] != before_[1]) {
    return "It changed an input. To show which array is the output, declare the two inputs const.";
  }
  const std::optional<std::string> inside = explain_output(after);
  const std::optional<std::string> outside = explain_guards(after);
  if (inside && outside) return *inside + " " + *outside;
  return inside ? inside : outside;
}

std::optional<std::string> GuardedArrays::explain_guards(const Contents& after) const {
  const auto guard = static_cast<std::int64_t>(guard_);
  const auto is_written = [&](std::int64_t i) { return at(after[2], i) != at(before_[2], i); };
  for (std::int64_t i = -1; i >= -guard; --i) {
    if (is_written(i))
      return fmt::format("It wrote c[{}], before the start of the array. Check the index.", i);
  }
  std::vector<std::int64_t> written;
  for (std::int64_t i = n_; i < n_ + guard; ++i) {
    if (is_written(i)) written.push_back(i);
  }
  if (written.empty()) return std::nullopt;
  const char* bug =
      written == std::vector{n_} && (n_ + 1) % per_block_ != 0
          ? "The bounds check may be off by one: the last valid index is n - 1."
          : "A bounds check is missing or incomplete: the last block reaches beyond n, so each "
            "index needs `if (i < n)`.";
  return fmt::format("It wrote {} past the end of the array, the first at index {}. {}",
                     count_elements(std::ssize(written)), written.front(), bug);
}

std::optional<std::string> GuardedArrays::explain_output(const Contents& after) const {
  const auto expected = [&](std::int64_t i) {
    return expected_bits(pattern_, guard_ + static_cast<std::uint64_t>(i), UINT64_MAX);
  };
  std::int64_t wrong = 0;
  std::int64_t unwritten = 0;
  std::int64_t first = 0;
  for (std::int64_t i = n_ - 1; i >= 0; --i) {
    if (at(after[2], i) == expected(i)) continue;
    ++wrong;
    first = i;
    if (at(after[2], i) == at(before_[2], i)) ++unwritten;
  }
  if (wrong == 0) return std::nullopt;
  if (wrong == unwritten) return explain_unwritten(first, unwritten);
  const auto show = [&](std::uint64_t bits) { return show_element(bits, pattern_.dtype); };
  return fmt::format("It got {} wrong, the first at index {}: {} + {} is {}, but c[{}] is {}.",
                     count_elements(wrong), first, show(at(before_[0], first)),
                     show(at(before_[1], first)), show(expected(first)), first,
                     show(at(after[2], first)));
}

std::string GuardedArrays::explain_unwritten(std::int64_t first, std::int64_t count) const {
  const char* bug = "Check the index, which is usually blockIdx.x * blockDim.x + threadIdx.x.";
  if (count == n_ && n_ % per_block_ == 0) {
    bug =
        "Check that it stores into c, and that every loop ends: the compiler may remove an endless "
        "loop and all that follows it.";
  } else if (first + count == n_ && n_ % per_block_ != 0) {
    bug =
        "It skips the tail: when n is no multiple of what a thread or a block handles, the last "
        "elements need code of their own.";
  } else if (count == 1) {
    bug = "The bounds check may be off by one: the indexes run from 0 to n - 1.";
  } else if (first + count == n_) {
    bug =
        "Check that the index uses blockIdx.x, and that a thread handles as many elements as "
        "--elements-per-thread says.";
  }
  return fmt::format("It left {} of c unwritten, the first at index {}. {}", count_elements(count),
                     first, bug);
}

std::vector<std::uint64_t> awkward_sizes(std::uint64_t per_block) {
  // The large ones are prime, and the last has more blocks than a GPU runs at once.
  return {8 * per_block, (8 * per_block) + 3, (8 * per_block) - 1, 1, 2, 31, 33, 100'003,
          2'000'003};
}

}  // namespace vecbench
