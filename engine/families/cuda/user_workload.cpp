#include <cuda.h>
#include <fmt/core.h>

#include <thread>

#include "engine/backends/cuda/handles.h"
#include "engine/backends/cuda/workloads.h"
#include "engine/families/cuda/workloads.h"
#include "engine/measuring/failure.h"
#include "engine/measuring/statistics.h"
#include "engine/user_kernel/guarded_arrays.h"
#include "engine/user_kernel/shared_library.h"

// Calls a function of the driver, whose statuses have the same numbers as the runtime's. The
// runtime can load a cubin only since CUDA 12.8.
#define VECBENCH_DRIVER(name, ...)                                                       \
  check(static_cast<cudaError_t>(                                                        \
            SharedLibrary("libcuda.so.1").function<decltype(name)>(#name)(__VA_ARGS__)), \
        #name, __FILE__, __LINE__)

namespace vecbench::gpu {
namespace {

// A right kernel needs a thousandth of this, at the default size.
constexpr Seconds kLongestLaunch{3};

// A launch configuration that also says which kernel to launch.
struct UserLaunch : LaunchConfig {
  UserKernel kernel;
  CUfunction function = nullptr;

  [[nodiscard]] unsigned per_block() const {
    return block_size * static_cast<unsigned>(kernel.elements_per_thread);
  }
  [[nodiscard]] int attribute(CUfunction_attribute which) const {
    int value = 0;
    VECBENCH_DRIVER(cuFuncGetAttribute, &value, which, function);
    return value;
  }
};

// `config` must be a UserLaunch.
void enqueue_user_kernel(const Operands& operands, const LaunchConfig& config) {
  const auto& launch = static_cast<const UserLaunch&>(config);
  Operands values = operands;
  std::vector<void*> arguments;
  for (const char parameter : launch.kernel.parameters) {
    if (parameter == 'a') arguments.push_back(static_cast<void*>(&values.a));
    if (parameter == 'b') arguments.push_back(static_cast<void*>(&values.b));
    if (parameter == 'c') arguments.push_back(static_cast<void*>(&values.c));
    // A 32-bit count takes the first four bytes, which are the low ones on every CUDA host.
    if (parameter == 'n') arguments.push_back(&values.n);
  }
  VECBENCH_DRIVER(cuLaunchKernel, launch.function, grid_for(operands.n, launch.per_block()), 1, 1,
                  launch.block_size, 1, 1, 0, launch.stream, arguments.data(), nullptr);
}

// The module stays loaded, since unloading it would wait for a kernel that hangs.
UserLaunch load_user_kernel(const MeasurementContext& context) {
  UserLaunch launch{context.backend.launch_config(),
                    context.item.user_kernel.value_or(UserKernel())};
  launch.block_size = static_cast<unsigned>(context.item.block_size.value_or(0));
  CUmodule module = nullptr;
  VECBENCH_DRIVER(cuModuleLoadData, &module, launch.kernel.cubin.data());
  VECBENCH_DRIVER(cuModuleGetFunction, &launch.function, module, launch.kernel.symbol.c_str());
  const int most = launch.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (context.item.block_size > most) {
    throw Failure(ErrorCode::wrong_result,
                  fmt::format("Its registers or launch bounds allow {} threads in a block, not {}. "
                              "Lower --block-size.",
                              most, launch.block_size));
  }
  return launch;
}

std::string explain_crash(cudaError_t status) {
  const char* bug = "compute-sanitizer can show the line.";
  if (status == cudaErrorIllegalAddress || status == cudaErrorInvalidAddressSpace)
    bug = "It used an address far outside its arrays. Check the index, and the bounds check.";
  if (status == cudaErrorMisalignedAddress)
    bug =
        "A wide load or store, such as of a float4, needs an address that is a multiple of its "
        "size.";
  if (status == cudaErrorAssert) bug = "An assert() failed.";
  return fmt::format("It crashed with {} ({}). {}", cudaGetErrorName(status),
                     cudaGetErrorString(status), bug);
}

Failure kernel_failure(const UserLaunch& launch, std::uint64_t n, const std::string& explanation) {
  const unsigned blocks = grid_for(n, launch.per_block());
  return {ErrorCode::wrong_result,
          fmt::format("It fails at n = {}, in {} block{} of {} threads. {}", n, blocks,
                      blocks == 1 ? "" : "s", launch.block_size, explanation)};
}

// Three arrays on the GPU, for one launch that may go wrong in any way.
class TrialLaunch {
 public:
  TrialLaunch(const UserLaunch& launch, std::uint64_t n, std::uint64_t bytes)
      : launch_(launch), n_(n), arrays_{make_array(bytes), make_array(bytes), make_array(bytes)} {}

  [[nodiscard]] std::byte* array(std::size_t index) const { return arrays_.at(index).get(); }

  // Throws a Failure if the kernel crashes or hangs. `start` is the offset of element 0.
  void run(std::uint64_t start) {
    enqueue_user_kernel({array(0) + start, array(1) + start, array(2) + start, n_}, launch_);
    const auto deadline = deadline_in(kLongestLaunch);
    cudaError_t status = cudaSuccess;
    while ((status = cudaStreamQuery(launch_.stream)) == cudaErrorNotReady) {
      if (Clock::now() > deadline) abandon();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    if (status != cudaSuccess) throw kernel_failure(launch_, n_, explain_crash(status));
  }

 private:
  // Freeing the arrays would wait for the kernel, which only the end of the process can stop.
  [[noreturn]] void abandon() {
    for (DeviceArray& each : arrays_) std::ignore = each.release();
    throw kernel_failure(
        launch_, n_,
        fmt::format(
            "It did not finish within {:g} s, and was stopped. Look for an endless loop, a barrier "
            "that "
            "some threads never reach, or a loop in which every block does the whole array.",
            kLongestLaunch.count()));
  }

  const UserLaunch& launch_;
  std::uint64_t n_;
  std::array<DeviceArray, 3> arrays_;
};

// Returns what the arrays hold after a launch.
GuardedArrays::Contents run_guarded(const UserLaunch& launch, const GuardedArrays& arrays,
                                    std::uint64_t n) {
  GuardedArrays::Contents contents = arrays.before();
  const std::size_t bytes = contents[0].size();
  TrialLaunch trial(launch, n, bytes);
  for (std::size_t i = 0; i < contents.size(); ++i)
    copy_now(trial.array(i), contents.at(i).data(), bytes, launch.stream);
  trial.run(arrays.start());
  for (std::size_t i = 0; i < contents.size(); ++i)
    copy_now(contents.at(i).data(), trial.array(i), bytes, launch.stream);
  return contents;
}

// Some tutorials put the output first, and declare nothing const.
void find_output(UserLaunch& launch, const Pattern& pattern) {
  const std::uint64_t n = awkward_sizes(launch.per_block()).front();
  const GuardedArrays arrays(pattern, n, launch.per_block());
  const GuardedArrays::Contents after = run_guarded(launch, arrays, n);
  if (after[0] == arrays.before()[0] || after[2] != arrays.before()[2]) return;
  std::string& parameters = launch.kernel.parameters;
  std::swap(parameters[parameters.find('a')], parameters[parameters.find('c')]);
}

// Times the kernel with the workload of our own kernels, and adds what only the driver knows of it.
class UserWorkload final : public Workload {
 public:
  UserWorkload(UserLaunch launch, const Layout& layout)
      : launch_(std::move(launch)),
        timed_(kernel_workload({enqueue_user_kernel}, launch_, layout)) {}

  std::vector<Milliseconds> sample(int count) override { return timed_->sample(count); }
  void verify(Measurement& measurement) override { timed_->verify(measurement); }

  void describe(Measurement& m, std::size_t /*samples*/) const override {
    const auto block_size = static_cast<int>(launch_.block_size);
    m.key.block_size = block_size;
    m.key.grid_size = grid_for(m.key.n, launch_.per_block());
    m.registers_per_thread = launch_.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
    int blocks = 0;
    VECBENCH_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, launch_.function,
                    block_size, 0);
    m.occupancy = rounded(blocks * static_cast<double>(round_up(launch_.block_size, 32)) /
                          launch_.threads_per_multiprocessor);
    if (const int bytes = launch_.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES); bytes > 0) {
      m.notes.push_back(
          {"local_memory", fmt::format("Each thread keeps {} bytes in local memory, which is far "
                                       "slower than registers.",
                                       bytes)});
    }
  }

 private:
  UserLaunch launch_;
  std::unique_ptr<ArrayWorkload> timed_;
};

}  // namespace

std::unique_ptr<Workload> user_workload(const MeasurementContext& context, const Layout& layout) {
  UserLaunch launch = load_user_kernel(context);
  context.report_progress("checking", 0);
  if (launch.kernel.may_write_first_array) find_output(launch, layout.pattern);
  for (const std::uint64_t n : awkward_sizes(launch.per_block())) {
    context.report_progress("checking", 0);
    const GuardedArrays arrays(layout.pattern, n, launch.per_block());
    if (const auto explanation = arrays.explain(run_guarded(launch, arrays, n)))
      throw kernel_failure(launch, n, *explanation);
  }
  // Timing waits without a limit, so a hang that only the full size shows must be found first.
  TrialLaunch(launch, layout.n, layout.stride * size_of(layout.pattern.dtype)).run(0);
  return std::make_unique<UserWorkload>(std::move(launch), layout);
}

}  // namespace vecbench::gpu
