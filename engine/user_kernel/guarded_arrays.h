#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/arrays/operands.h"

namespace vecbench {

// The arrays a, b and c of one check of a user's kernel, on the host. Each has a guard zone before
// and after its n elements, in which a stray write shows.
class GuardedArrays {
 public:
  using Contents = std::array<std::vector<std::byte>, 3>;

  // `per_block` is the number of elements that one block is meant to cover.
  GuardedArrays(const Pattern& pattern, std::uint64_t n, std::uint64_t per_block);

  // Returns what the arrays hold before the launch, guards included.
  [[nodiscard]] const Contents& before() const { return before_; }
  // Returns the offset in bytes of element 0.
  [[nodiscard]] std::uint64_t start() const { return guard_ * size_of(pattern_.dtype); }

  // Explains what the kernel did wrong, and its likely bug. Returns nothing if all is right.
  [[nodiscard]] std::optional<std::string> explain(const Contents& after) const;

 private:
  [[nodiscard]] std::uint64_t at(const std::vector<std::byte>& array, std::int64_t index) const;
  [[nodiscard]] std::optional<std::string> explain_guards(const Contents& after) const;
  [[nodiscard]] std::optional<std::string> explain_output(const Contents& after) const;
  [[nodiscard]] std::string explain_unwritten(std::int64_t first, std::int64_t count) const;

  Pattern pattern_;
  std::int64_t n_;
  std::int64_t per_block_;
  std::uint64_t guard_;
  Contents before_;
};

// Returns the sizes to check. The first is a whole number of blocks, at which a bug can have
// nothing to do with the end of the arrays.
std::vector<std::uint64_t> awkward_sizes(std::uint64_t per_block);

}  // namespace vecbench
