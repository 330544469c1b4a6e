#pragma once

#include "engine/measuring/sampler.h"
#include "engine/user_kernel/user_kernel.h"
#include "schema/model/measurement.h"

namespace vecbench {

inline constexpr const char* kDefaultBenchmark = "add";
inline constexpr const char* kDefaultDtype = "f32";

// A "case" is one measurement to make: a benchmark, a value for each of its parameters ("axes"),
// and the device. An axis that the benchmark or its variant lacks is absent, empty or 0.
struct BenchmarkCase {
  std::string benchmark = kDefaultBenchmark;
  std::string variant;
  std::string dtype = kDefaultDtype;
  std::uint64_t n = 0;
  std::optional<int> block_size;
  std::optional<int> blocks_per_sm;
  std::optional<CacheMode> cache;
  std::optional<Seconds> duration;  // How long to run, if time and not the sampler ends it.
  std::uint64_t seed = 0;
  SamplingBounds sampling;
  std::vector<Note> notes;
  Device device;  // A GPU's job may also have cases on the CPU, for comparison.
  std::optional<std::string> frozen_revision;  // The health suite's fixed `method_revision`.
  // If true, a compute unit keeps no samples, and no list of its SMs unless one is at fault.
  bool summary_only = false;
  std::optional<UserKernel> user_kernel;  // Only the command line sets it.

  [[nodiscard]] bool on_cpu() const { return device.kind == DeviceKind::cpu; }
};

}  // namespace vecbench
