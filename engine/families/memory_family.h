#pragma once

#include "engine/families/array_family.h"

namespace vecbench {

inline constexpr const char* kSmallBlocksNote = "small_blocks";

// The benchmarks of a device's own memory: add, copy, scale, triad, dot, read and write. Each
// variant is one array kernel. The soak and the scan derive from it, to run its add in other ways.
class MemoryFamily : public ArrayFamily {
 public:
  static constexpr auto kOperations =  // These are in the order of Op.
      std::to_array<std::string_view>({"add", "copy", "scale", "triad", "dot", "read", "write"});

  explicit MemoryFamily(std::vector<NamedKernel> kernels,
                        Info info = {{kOperations.begin(), kOperations.end()}})
      : ArrayFamily(std::move(info)), kernels_(std::move(kernels)) {}

  [[nodiscard]] Axes axes(const Device& device, std::string_view benchmark) const override;
  [[nodiscard]] std::uint64_t default_n(const BenchmarkCase& item) const override;
  void check(const BenchmarkCase& item) const override;
  [[nodiscard]] std::unique_ptr<Workload> prepare(const MeasurementContext& context) const override;
  [[nodiscard]] Figure figure(const BenchmarkCase& item) const override;
  void set_value(const BenchmarkCase& item, Milliseconds time,
                 Measurement& measurement) const override;
  void add_notes(const BenchmarkCase& item, Measurement& m) const override;

 protected:
  [[nodiscard]] ArrayUse array_use(const BenchmarkCase& item) const override;
  // Returns the kernel that the case's variant names.
  [[nodiscard]] const NamedKernel& kernel_for(const BenchmarkCase& item) const;

 private:
  std::vector<NamedKernel> kernels_;
};

}  // namespace vecbench
