#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A "user kernel" is a vector add from a user's own source file: `vecbench run --kernel`.
namespace vecbench {

// The benchmark that measures it. No job can name it, and no request can carry a UserKernel.
inline constexpr const char* kUserBenchmark = "user_add";
inline constexpr const char* kUserVariant = "yours";

// A compiled kernel, and how to call it.
struct UserKernel {
  std::string name;    // As the source spells it.
  std::string symbol;  // As the cubin does.
  // A letter for each parameter, in order: 'a', 'b' and 'c' are the arrays, and 'n' is the count.
  std::string parameters;
  bool may_write_first_array = false;  // No `const` rules out that `a` is really the output.
  bool has_64_bit_count = false;
  std::string dtype;
  int elements_per_thread = 1;
  std::vector<std::uint8_t> cubin;
};

}  // namespace vecbench
