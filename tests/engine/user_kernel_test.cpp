#include <doctest/doctest.h>

#include <functional>

#include "engine/jobs/kernel_ladder.h"
#include "engine/user_kernel/guarded_arrays.h"
#include "engine/user_kernel/signature.h"
#include "support/helpers.h"

namespace vecbench::testing {
namespace {

using ThreadBody = std::function<void(float* a, float* b, float* c, int i, int n)>;

// Runs a kernel's threads on the host, in blocks of 256, and returns the first explanation.
std::string explain_kernel(const ThreadBody& body, std::uint64_t per_thread = 1) {
  for (const std::uint64_t n : awkward_sizes(256 * per_thread)) {
    if (n > 200'000) continue;  // It would only slow the test down.
    const GuardedArrays arrays({.seed = 1}, n, 256 * per_thread);
    GuardedArrays::Contents contents = arrays.before();
    const auto array = [&](std::size_t k) {
      return reinterpret_cast<float*>(contents.at(k).data() + arrays.start());
    };
    for (std::uint64_t i = 0; i < round_up(divide_up(n, per_thread), 256); ++i)
      body(array(0), array(1), array(2), static_cast<int>(i), static_cast<int>(n));
    if (const auto explanation = arrays.explain(contents)) return *explanation;
  }
  return "";
}

// Returns a kernel whose thread adds the element at `index`, if that is below n + `beyond`.
ThreadBody add_at(int (*index)(int), int beyond = 0) {
  return [=](const float* a, const float* b, float* c, int thread, int n) {
    if (const int i = index(thread); i < n + beyond) c[i] = a[i] + b[i];
  };
}

int own_index(int i) { return i; }

}  // namespace

TEST_CASE("a right kernel passes at every awkward size") {
  CHECK(explain_kernel(add_at(own_index)).empty());
}

TEST_CASE("each usual bug of a vector add is named") {
  using doctest::Contains;
  const auto check = [](const ThreadBody& body, const char* expected,
                        std::uint64_t per_thread = 1) {
    CHECK(explain_kernel(body, per_thread).c_str() == Contains(expected));
  };
  check(
      add_at(own_index, 1000),
      "253 elements past the end of the array, the first at index 2051. A bounds check is missing");
  check(add_at(own_index, 1), "index 2051. The bounds check may be off by one");
  check(add_at(own_index, -1), "index 2047. The bounds check may be off by one");
  check(add_at([](int i) { return i % 256; }), "index 256. Check that the index uses blockIdx.x");
  check(add_at([](int i) { return 2 * i; }), "1024 elements of c unwritten, the first at index 1.");
  check(add_at([](int i) { return i - 1; }), "c[-1], before the start");
  check(add_at(own_index), "--elements-per-thread", 4);
  check(add_at(own_index, -1'000'000), "Check that it stores into c");
  check([](float* a, const float* b, const float* c, int i, int) { a[i] = b[i] + c[i]; },
        "declare the two inputs const");
  check([](const float* a, const float* b, float* c, int i, int) { c[i] = a[i] - b[i]; },
        "wrong, the first at index 0: ");
  check(
      [](const float* a, const float* b, float* c, int i, int n) {
        for (int k = 4 * i; i < n / 4 && k < (4 * i) + 4; ++k) c[k] = a[k] + b[k];
      },
      "3 elements of c unwritten, the first at index 8192. It skips the tail", 4);
}

TEST_CASE("a kernel's output is its last array that is not const") {
  const auto read = [](const std::string& symbol) {
    const UserKernel kernel = choose_kernel(".visible .entry " + symbol + "(\n)", std::nullopt);
    return kernel.parameters + " " + kernel.dtype + (kernel.has_64_bit_count ? " long" : "");
  };
  CHECK(read("_Z3addPKfS0_Pfi") == "abcn f32");
  CHECK(read("_Z3addPfS_S_j") == "abcn f32");
  CHECK(read("_Z3addmPdPKdS1_") == "ncab f64 long");
  CHECK(read("_Z3addPiS_S_") == "abc i32");
  CHECK_THROWS_AS(read("_Z3addPKfPKdPfi"), Problem);  // Its arrays differ in type.
  CHECK_THROWS_AS(read("_Z3addiPfS_"), Problem);      // It adds in place.
}

TEST_CASE("a user's wrong kernel leaves no run, but a wrong one of ours does") {
  const auto conclude = [](const char* wrong_variant) {
    Run run;
    for (const std::string variant : {kUserVariant, "naive"})
      run.measurements.push_back({.key = {"add", variant}, .verified = variant != wrong_variant});
    return conclude_ladder({JobError{ErrorCode::wrong_result, "it was wrong."}, run}, {"add"});
  };
  CHECK_FALSE(conclude(kUserVariant).run);
  CHECK(conclude("naive").run);
}

}  // namespace vecbench::testing
