#include <thread>

#include "engine/jobs/executor.h"
#include "engine/jobs/kernel_ladder.h"
#include "engine/user_kernel/compiler.h"
#include "engine/user_kernel/signature.h"
#include "schema/codec/csv.h"
#include "schema/util/ids.h"
#include "schema/util/numbers.h"
#include "server/cli/commands.h"
#include "server/cli/options.h"
#include "server/cli/output.h"
#include "server/cli/progress_bar.h"
#include "server/cli/run_report.h"
#include "server/cli/signals.h"
#include "server/service/jobs/inventory.h"

// `vecbench run --kernel`. It opens no data directory and calls no service, so a user's code stays
// in the user's own processes, and a bug in it cannot become a finding.
namespace vecbench::cli {
namespace {

// Without a GPU, the file is still compiled for its errors. CUDA 12 and 13 both know this one.
constexpr const char* kArchitectureWithoutGpu = "sm_80";

class ProgressPrinter final : public JobObserver {
 public:
  void started(const std::string& /*job_id*/) override {}
  void progressed(const std::string& /*job_id*/, const Progress& progress) override {
    bar_.show(progress.fraction, progress.step.value_or(""));
  }
  void checkpoint(const std::string& /*job_id*/, std::size_t /*position*/,
                  const Run& /*part*/) override {}
  void finished(const std::string& /*job_id*/, const Outcome& /*outcome*/) override {}

 private:
  ProgressBar bar_;
};

// The first SIGINT or SIGTERM stops the compiler or the job, and the second ends the process.
class KernelCancellation {
 public:
  [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }
  [[nodiscard]] const Interrupt& interrupt() const { return interrupt_; }
  [[nodiscard]] int exit_status(int usual) const { return signal_ != 0 ? 128 + signal_ : usual; }

 private:
  void watch(const std::stop_token& finished) {
    while (!finished.stop_requested()) {
      const std::optional<int> signal = signals_.wait(std::chrono::milliseconds(20));
      if (!signal) continue;
      if (signal_.exchange(*signal) != 0) std::_Exit(exit_status(1));
      stop_.request_stop();
      interrupt_.raise({ErrorCode::cancelled, "It was cancelled."});
    }
  }

  StopSignals signals_;
  std::stop_source stop_;
  Interrupt interrupt_;
  std::atomic<int> signal_ = 0;
  std::jthread watcher_{[this](const std::stop_token& finished) { watch(finished); }};
};

// A default from the environment or the configuration file is meant for other jobs, and is ignored.
void refuse_other_flags(const Invocation& args) {
  const auto is_typed = [&](const char* name) {
    return args.has(name) && args.source(name).starts_with("--");
  };
  if (!is_typed("kernel")) throw invalid(args.source("kernel"), "is only for the command line.");
  for (const char* name : {"server", "upstream", "host", "where", "expires-in"}) {
    if (is_typed(name)) {
      throw invalid("--kernel", "runs on this machine and never through a service. Leave out --{}.",
                    name);
    }
  }
  for (const char* name : {"suite", "benchmark", "variant", "duration", "blocks-per-sm"}) {
    if (is_typed(name))
      throw invalid("--kernel", "is compared with a fixed set of adds. Leave out --{}.", name);
  }
}

JobRequest ladder_request(const Invocation& args) {
  const JobRequest all = job_request(args);
  return {.device = all.device,
          .n = all.n,
          .dtype = all.dtype,
          .block_size = all.block_size,
          .cache = all.cache,
          .seed = all.seed,
          .timeout = all.timeout,
          .sampling = all.sampling,
          .labels = all.labels};
}

UserKernel build_user_kernel(const Invocation& args, const Device& device,
                             const std::stop_token& stop) {
  const auto per_thread = args.parse("elements-per-thread", parse_count, 1, 256);
  const bool is_gpu = device.kind == DeviceKind::gpu;
  CompiledFile compiled = compile_kernels(
      args.text("kernel").value_or(""),
      is_gpu ? device.architecture.value_or(kArchitectureWithoutGpu) : kArchitectureWithoutGpu,
      stop);
  UserKernel kernel = choose_kernel(compiled.ptx, args.text("kernel-name"));
  kernel.cubin = std::move(compiled.cubin);
  kernel.elements_per_thread = static_cast<int>(per_thread.value_or(1));
  print_message("Compiled {} with {}.", kernel.name, compiled.compiler);
  if (!is_gpu) {
    throw Problem(ProblemKind::invalid,
                  fmt::format("{} needs an NVIDIA GPU to run on, and the device is the CPU of {}.",
                              kernel.name, device.host));
  }
  return kernel;
}

Outcome execute_ladder(const Plan& plan, const std::string& job_id, Seconds hang_timeout,
                       const Interrupt& interrupt) {
  HostLock host_lock;
  ProgressPrinter progress;
  return Executor(hang_timeout, host_lock, interrupt, progress).execute({job_id, plan});
}

void print_ladder(const Job& job, Format format) {
  if (format == Format::json) print_json(job);
  if (job.run && format == Format::csv) print_result(to_csv(std::span(&*job.run, 1)));
  if (job.run && format == Format::table) print_result(format_ladder(*job.run));
  if (!job.error) return;
  print_message("{}", job.error->detail);
  if (job.error->code != ErrorCode::wrong_result) return;
  print_message("{}", job.run ? "That kernel is one of ours, so run `vecbench check` on this GPU."
                              : "Nothing is recorded against the GPU.");
}

}  // namespace

int run_kernel_command(const Invocation& args) {
  refuse_other_flags(args);
  const Format format = output_format(args);
  const ServiceOptions options = service_options(args);
  Job job{.id = new_id("job"), .created_at = now(), .request = ladder_request(args)};
  if (job.request.device == "all") throw invalid("--kernel", "runs on one GPU, and not on all.");

  const KernelCancellation cancellation;
  const Device device =
      Inventory(options.node, options.engine.hang_timeout).select(job.request.device).front();
  const UserKernel kernel = build_user_kernel(args, device, cancellation.stop_token());
  const Plan plan = plan_ladder(job.request, device, args.catalog, kernel);
  job.device_id = device.id;
  job.started_at = now();
  Outcome outcome = conclude_ladder(
      execute_ladder(plan, job.id, options.engine.hang_timeout, cancellation.interrupt()), kernel);
  job.finished_at = now();
  job.state = state_after(outcome.error);
  job.progress.fraction = 1;
  job.error = std::move(outcome.error);
  job.run = std::move(outcome.run);
  print_ladder(job, format);
  return job.error ? cancellation.exit_status(1) : 0;
}

}  // namespace vecbench::cli
