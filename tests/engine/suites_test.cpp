#include <fmt/core.h>

#include "engine/backends/cpu/kernels.h"
#include "engine/backends/cuda/gpu.h"
#include "engine/backends/cuda/kernels/kernels.h"
#include "engine/jobs/outcome.h"
#include "engine/jobs/plan.h"
#include "engine/suites/suite.h"
#include "support/scripted_device.h"

namespace vecbench::testing {
namespace {

Run run_of(const std::string& suite, std::vector<Measurement> measurements) {
  return {.device = h100(), .suite = suite, .measurements = std::move(measurements)};
}

Measurement timed(const char* benchmark, const char* variant, std::uint64_t n, double ms,
                  bool on_cpu = false) {
  Measurement m{
      .key = {benchmark, variant, "f32", n}, .value = 1 / ms, .time = Timing{Milliseconds(ms)}};
  if (on_cpu) m.device_id = "cpu-node17";
  return m;
}

}  // namespace

// If this fails, every fleet's baselines are about to be reset. Change the code, not the test.
TEST_CASE("the health suite is frozen") {
  const auto spell = [](const Device& device) {
    std::string text;
    for (const BenchmarkCase& item : plan(R"({"suite":"health"})", device).cases) {
      const Layout layout = layout_for(device, item);
      const SamplingBounds& bounds = item.sampling;
      text += fmt::format("{}: {} x{} in {}, seed {}, {}-{} in {}-{} s to {}\n",
                          item.frozen_revision.value_or(""), describe_case(item), layout.launches,
                          layout.slots, item.seed, bounds.min_samples, bounds.max_samples,
                          bounds.min_time.count(), bounds.max_time.count(), bounds.tolerance);
    }
    return text;
  };
  CHECK(
      spell(h100()) ==
      "health.1: float4, n = 268435456, block 256 x1 in 1, seed 1, 20-1000 in 0.1-0.3 s to 0.001\n"
      "health.1: h2d pinned, n = 33554432 x1 in 1, seed 1, 10-1000 in 0.05-0.15 s to 0.005\n"
      "health.1: d2h pinned, n = 33554432 x1 in 1, seed 1, 10-1000 in 0.05-0.15 s to 0.005\n");
  CHECK(spell(small_cpu()) ==
        "health.1: tuned, n = 33554432 x1 in 1, seed 1, 10-1000 in 0.1-1 s to 0.005\n");
  // On a small device the sizes shrink, and so batching and slots come into play.
  Device small = h100();
  small.memory_bytes = 60'000'000;
  CHECK(
      spell(small) ==
      "health.1: float4, n = 2097152, block 256 x68 in 17, seed 1, 20-1000 in 0.1-0.3 s to 0.001\n"
      "health.1: h2d pinned, n = 2097152 x4 in 1, seed 1, 10-1000 in 0.05-0.15 s to 0.005\n"
      "health.1: d2h pinned, n = 2097152 x4 in 1, seed 1, 10-1000 in 0.05-0.15 s to 0.005\n");
  small.kind = DeviceKind::cpu;
  small.cache_bytes = 1 << 20;
  CHECK(spell(small) ==
        "health.1: tuned, n = 2097152 x2 in 1, seed 1, 10-1000 in 0.1-1 s to 0.005\n");
  CHECK(expected_bits({.seed = 1}, 0, 1) == 0xBFE5F378);
}

// tests/e2e/test_engine_source.py pins the code of these two.
TEST_CASE("the health suite's variants name the frozen kernels") {
  int found = 0;
  for (const NamedKernel& kernel : standard_kernels()) {
    if (const auto* code = std::get_if<CpuKernel>(&kernel.code);
        code != nullptr && kernel.name == "tuned") {
      CHECK((code->run == cpu::tuned_kernels().front().run));
      ++found;
    }
#ifdef VECBENCH_HAS_CUDA
    if (kernel.name == "float4") {
      CHECK((std::get<GpuKernel>(kernel.code).enqueue == &gpu::run_float4));
      ++found;
    }
#endif
  }
  CHECK(found == (gpu::kIsBuilt ? 2 : 1));
}

TEST_CASE("a suite refuses the fields and devices that it cannot honour") {
  const auto field = [](const char* body, const Device& device = h100()) {
    return problem_from([&] { plan(body, device); }).field();
  };
  CHECK(field(R"({"suite":"health","n":5})") == "n");
  CHECK(field(R"({"suite":"health","sampling":{"max_samples":3}})") == "sampling");
  CHECK(field(R"({"suite":"sweep","variant":"tuned"})") == "variant");
  CHECK(field(R"({"suite":"sweep","dtype":["f32","f64"]})") == "dtype");
  CHECK(field(R"({"duration_s":5})") == "duration_s");
  CHECK(field(R"({"benchmark":"soak"})") == "benchmark");
  CHECK(field(R"({"suite":"scan"})", small_cpu()) == "suite");
  CHECK(field(R"({"suite":"crossover"})", small_cpu()) == "suite");
  CHECK(mentions(problem_from([] { plan(R"({"suite":"helth"})"); }).what(), R"(mean "health")"));
  CHECK(plan(R"({"suite":"soak","duration_s":"1h"})").timeout == Seconds(4200));
}

TEST_CASE("a sweep is six decades by five blocks for two variants, and names the best of each") {
  const std::vector<BenchmarkCase> cases = plan(R"({"suite":"sweep"})").cases;
  REQUIRE(cases.size() == 60);
  CHECK(describe_case(cases.front()) == "naive, n = 1000, block 64");
  CHECK(describe_case(cases.back()) == "float4, n = 100000000, block 1024");

  const auto at = [](const char* variant, int block, std::optional<double> rate) {
    return Measurement{.key = {"add", variant, "f32", 1000, std::nullopt, block}, .value = rate};
  };
  const Summary summary =
      summarise(run_of("sweep", {at("naive", 64, 100), at("naive", 128, 200), at("float4", 64, 250),
                                 at("float4", 128, std::nullopt)}));
  CHECK(summary.text ==
        "At n = 1000, naive reaches 200.0 GB/s with blocks of 128, and float4 reaches 250.0 GB/s "
        "with "
        "blocks of 64: a gain of 1.25x.");
}

TEST_CASE("a sweep calls a tie a tie, and says why small blocks are slow") {
  const auto at = [](const char* variant, int block, double rate) {
    Measurement m{.key = {"add", variant, "f32", 1000, std::nullopt, block}, .value = rate};
    if (block == 64) m.notes = {{"small_blocks"}};
    return m;
  };
  const Summary summary = summarise(
      run_of("sweep", {at("naive", 64, 1000), at("naive", 128, 1970), at("naive", 256, 2000),
                       at("naive", 512, 1995), at("float4", 64, 2010)}));
  CHECK(summary.text ==
        "At n = 1000, naive reaches 2000.0 GB/s with blocks of 256 (a tie with 512), and float4 "
        "reaches 2010.0 GB/s with blocks of 64: a tie. With blocks of 64, naive is 50% slower: a "
        "GPU starts only so many blocks a second, and blocks that small move too little data to "
        "keep the memory busy.");
}

TEST_CASE("the GPU wins from the size after its last loss, or never") {
  std::vector<Measurement> measurements;
  const auto add = [&](std::uint64_t n, double kernel, double trip, double plain, double tuned) {
    measurements.insert(
        measurements.end(),
        {timed("add", "tuned", n, kernel), timed("roundtrip", "pinned", n, 2 * trip),
         timed("roundtrip", "mapped", n, trip), timed("add", "naive", n, plain, true),
         timed("add", "tuned", n, tuned, true)});
  };
  add(10, 1, 9, 2, 2);  // A fluke.
  add(100, 1, 9, 4, 0.5);
  add(1000, 1, 10, 20, 5);
  const Summary summary = summarise(run_of("crossover", measurements));
  CHECK(
      summary.text ==
      "The kernel alone beats the plain loop from n = 10 (20.00x at n = 1000), and beats the tuned "
      "CPU from n = 1000 (5.00x at n = 1000). End to end, the GPU beats the plain loop from n = "
      "1000 (2.00x at n = 1000), and does not beat the tuned CPU in this range (0.50x at n = "
      "1000).");
  CHECK(summary.crossover.value_or(Crossover()).sizes.at(0).end_to_end_variant == "mapped");

  measurements.resize(1);
  CHECK(mentions(summarise(run_of("crossover", measurements)).text, "was not compared"));
}

TEST_CASE(
    "a scan covers what is free, and says which regions are slow or wrong, and in which bits") {
  ScriptedDevice device;
  device.free = 5'000'000'000;
  device.batch_ms = [](int region) { return region == 2 ? 0.28 : 0.26 + (0.001 * region); };
  // A stuck bit, which only the last pass finds.
  device.check = [](int region, const Pattern& pattern) {
    return region == 4 && pattern.inverted == Inverted::output ? PassResult{3, 77, 0x400}
                                                               : PassResult();
  };
  const Measurement measurement = device.run(plan(R"({"suite":"scan"})").cases.at(0));
  CHECK(device.free < 6'300'000);
  CHECK(measurement.verified == false);
  CHECK(measurement.samples.size() == 6);
  const Summary summary = summarise(run_of("scan", {measurement}));
  CHECK(summary.scan.value_or(ScanSummary()).slow_regions == std::vector{2});
  CHECK(summary.text ==
        "Covered 5.0 GB, 5.9% of the memory, in 9 regions: 1 slow, 1 wrong. The first is region 4, "
        "from "
        "element 77, in the bits 0x400.");
}

TEST_CASE("a region is not slow just because the clocks were down in its turns") {
  ScriptedDevice device;
  device.free = 5'000'000'000;
  int turns = 0;
  device.batch_ms = [&](int region) { return region == 2 && ++turns <= 3 ? 0.4 : 0.26; };
  const Measurement measurement = device.run(plan(R"({"suite":"scan"})").cases.at(0));
  CHECK(turns == 4);
  CHECK_FALSE(measurement.regions.at(2).slow);
}

TEST_CASE("a job without a suite is summed up by its fastest measurements") {
  const Run run{.measurements = {timed("add", "naive", 5, 0.5), timed("add", "tuned", 5, 0.25)}};
  CHECK(summarise(run).text == "Fastest add: 4.0 GB/s (tuned, f32, n = 5).");
}

}  // namespace vecbench::testing
