#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/util/time.h"

// The conclusions that a suite draws from its measurements.
namespace vecbench {

struct SweepBest {
  std::string variant;
  std::optional<int> block_size;
  double gb_per_s = 0;
  std::vector<int> tied_block_sizes;  // The other block sizes that are as fast, within the noise.
};

// The best block size of each variant at one n, in the `sweep` suite.
struct SweepSize {
  std::uint64_t n = 0;
  std::vector<SweepBest> best;  // First `naive`, then the other variant.
  std::optional<double> gain;   // The second's bandwidth over the first's.
};

// The CPU's and the GPU's times at one n, in the `crossover` suite.
struct CrossoverSize {
  std::uint64_t n = 0;
  std::optional<Milliseconds> cpu_naive;
  std::optional<Milliseconds> cpu_tuned;
  std::optional<Milliseconds> gpu_kernel;
  std::optional<Milliseconds> gpu_end_to_end;  // The fastest round trip.
  std::optional<std::string> end_to_end_variant;
};

struct Speedup {
  std::uint64_t n = 0;
  double speedup = 0;  // The CPU's time over the GPU's.
};

// From which n one way of using the GPU beats one way of using the CPU.
struct Crossing {
  std::string gpu;                           // "kernel" or "end_to_end".
  std::string cpu;                           // "naive" or "tuned".
  std::optional<std::uint64_t> wins_from_n;  // Absent if the GPU wins at no size that was measured.
  std::vector<Speedup> speedups;
};

struct Crossover {
  std::vector<Crossing> crossings;
  std::vector<CrossoverSize> sizes;
};

// How the rate of one compute unit held up in a soak test.
struct SoakCompute {
  std::string unit;                  // Such as "mma bf16".
  double initial_tflop_per_s = 0;    // Once the power has settled, but before the card is hot.
  double sustained_tflop_per_s = 0;  // Over the last quarter.
  double change_pct = 0;
};

// How bandwidth and arithmetic held up under sustained load.
struct SoakSummary {
  Seconds duration{};
  double initial_gb_per_s = 0;
  double sustained_gb_per_s = 0;
  double change_pct = 0;
  std::optional<double> max_temperature_c;
  // The mean after the first point. A single reading may exceed the power limit.
  std::optional<double> mean_power_w;
  std::optional<double> power_limit_w;
  std::optional<SoakCompute> compute;  // Absent for a CPU, and in soaks that did not time it.
};

// How fast the add runs with its operands in one kind of memory, in the `hierarchy` suite.
struct HierarchyLevel {
  std::string level;  // "registers", "shared", "l2", "device" or "host".
  double gb_per_s = 0;
  double gop_per_s = 0;                // Billions of additions a second. Each moves 12 bytes.
  std::optional<double> times_device;  // Its speed over that from device memory.
};

// How much of the memory a scan tested, and which regions were bad.
struct ScanSummary {
  std::uint64_t covered_bytes = 0;
  std::optional<double> covered_pct;  // Of the device's total memory.
  std::vector<int> slow_regions;      // Indexes into the measurement's `regions`.
  std::vector<int> wrong_regions;
};

// A run's conclusion in a sentence, and for some suites in numbers too.
struct Summary {
  std::string text;
  std::optional<std::vector<SweepSize>> sweep;
  std::optional<Crossover> crossover;
  std::optional<SoakSummary> soak;
  std::optional<ScanSummary> scan;
  std::optional<std::vector<HierarchyLevel>> hierarchy;  // Nearest to the arithmetic first.
};

}  // namespace vecbench
