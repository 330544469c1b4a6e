#include "engine/runner/main.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <set>

#include "engine/backends/cpu/backend.h"
#include "engine/backends/cuda/gpu.h"
#include "engine/process/channel.h"
#include "engine/process/child_process.h"
#include "engine/runner/protocol.h"
#include "engine/telemetry/nvml.h"
#include "engine/telemetry/process_watcher.h"

namespace vecbench {
namespace {

constexpr Seconds kReportInterval{0.05};

// Answers the parent's commands, and keeps the device open between them.
class Runner {
 public:
  Runner(const Catalog& catalog, Channel& channel) : catalog_(catalog), channel_(channel) {}

  Reply answer(const Command& command) {
    if (command.list_gpus) return {.gpus = gpu::list_devices()};
    if (command.read_sensors)
      return {.readings = read_sensors(*command.read_sensors, command.validates_inforom)};
    if (command.take_xids) return {.readings = take_xids()};
    if (command.take_samples) return {.readings = take_samples(command.ancestor)};
    if (command.open) return {.opened = open(*command.open, command.yields)};
    if (command.measure && backend_) return {.measurement = measure_case(*command.measure)};
    if (command.add_status && backend_) return {.with_status = with_status(*command.add_status)};
    throw Failure(ErrorCode::internal, "The runner got a command out of turn.");
  }

  // A fatal Xid fails a CUDA call before any reading can show it.
  JobError explain(const std::exception& exception) {
    JobError error = error_from(exception);
    Sensors* sensors = backend_ ? backend_->sensors() : nullptr;
    if (const auto xids = sensors != nullptr ? sensors->take_xids() : std::nullopt) {
      for (const int xid : std::set(xids->begin(), xids->end()))
        error.detail += " The driver raised Xid " + std::to_string(xid) + ".";
    }
    return error;
  }

 private:
  OpenedDevice open(const Device& device, bool yields) {
    yields_ = yields;
    // This is asked before there is a context, which would itself take memory from whoever has the
    // GPU.
    if (const auto nvml = yields && device.kind == DeviceKind::gpu ? Nvml::open(device) : nullptr;
        nvml && nvml->is_in_use()) {
      throw Failure(ErrorCode::yielded,
                    "The GPU is in use by another process, so it was left alone.");
    }
    if (!backend_) {
      backend_ = device.kind == DeviceKind::gpu ? gpu::open(device) : cpu::open(device.host);
    }
    return {backend_->device(), backend_->environment()};
  }

  // Each GPU stays open, since only a registered reader gets its Xids.
  std::vector<IdleGpuReading> read_sensors(const Device& gpu, bool validates_inforom) {
    if (!nvml_by_device_.contains(gpu.id)) {
      Nvml::Attachment attached = Nvml::attach(gpu);
      if (attached.failure) return {{gpu.id, std::nullopt, {.telemetry = attached.failure}}};
      if (!attached.nvml) return {};
      nvml_by_device_[gpu.id] = std::move(attached.nvml);
    }
    Nvml& nvml = *nvml_by_device_[gpu.id];
    Telemetry telemetry = nvml.read();
    telemetry.other_processes.reset();  // That count assumes that we have a context.
    // This is asked right away, since it says whether the clocks and the link were under load.
    const auto in_use = has_answered(telemetry) ? std::optional(nvml.is_in_use()) : std::nullopt;
    nvml.add_status(telemetry, validates_inforom);
    return {{gpu.id, nvml.serial(), {nvml.driver(), telemetry, in_use}, nvml.vbios()}};
  }

  std::vector<IdleGpuReading> take_samples(std::optional<int> ancestor) {
    std::vector<IdleGpuReading> readings;
    for (const auto& [id, nvml] : nvml_by_device_) {
      IdleReadings& sample = readings.emplace_back(IdleGpuReading{id}).readings;
      sample.telemetry = nvml->read();
      if (ancestor) sample.in_use = process_watcher_.has_others(nvml->users(), *ancestor);
    }
    return readings;
  }

  std::vector<IdleGpuReading> take_xids() {
    std::vector<IdleGpuReading> readings;
    readings.reserve(nvml_by_device_.size());
    for (const auto& [id, nvml] : nvml_by_device_)
      readings.push_back({id, std::nullopt, {.telemetry = Telemetry{.xids = nvml->take_xids()}}});
    return readings;
  }

  Telemetry with_status(Telemetry reading) {
    if (Sensors* sensors = backend_->sensors()) sensors->add_status(reading, true);
    return reading;
  }

  void yield_if_shared() {
    Sensors* sensors = yields_ ? backend_->sensors() : nullptr;
    if (sensors != nullptr && sensors->is_shared() == true) {
      throw Failure(ErrorCode::yielded,
                    "Another process came to use the GPU, so the job gave way.");
    }
  }

  Measurement measure_case(BenchmarkCase item) {
    // Each report wakes the parent, which would disturb a CPU measurement if it came often.
    Progress last;
    Clock::time_point next_report;
    const auto report = [&](std::string_view phase, double fraction) {
      if (last.step == phase && Clock::now() < next_report) return;
      last = {fraction, std::string(phase)};
      next_report = deadline_in(kReportInterval);
      yield_if_shared();
      channel_.send(to_line(Reply{.progress = last}));
    };
    const auto save_partial = [&](const Measurement& so_far) {
      channel_.send(to_line(Reply{.partial = so_far}));
    };
    const auto add_measurement = [&](const Measurement& further) {
      channel_.send(to_line(Reply{.further = further}));
    };

    const bool is_comparison = item.on_cpu() && backend_->device().kind != DeviceKind::cpu;
    if (is_comparison && !cpu_) cpu_ = cpu::open(backend_->device().host);
    Backend& backend = is_comparison ? *cpu_ : *backend_;
    item.device = backend.device();
    const Variant variant = catalog_.variant(item);
    report("preparing", 0);
    backend.start_range("prepare");
    Measurement measurement =
        catalog_.family(item.benchmark)
            .measure({backend, variant, item, report, save_partial, add_measurement});
    backend.start_range(nullptr);
    if (is_comparison) measurement.device_id = backend.device().id;
    return measurement;
  }

  const Catalog& catalog_;
  Channel& channel_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Backend> cpu_;  // Opened for a GPU's job that compares with the CPU.
  bool yields_ = false;
  std::map<std::string, std::unique_ptr<Nvml>> nvml_by_device_;
  ProcessWatcher process_watcher_;
};

}  // namespace

int run_runner(const Catalog& catalog) {
  if (struct stat status{}; fstat(kChildSocket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fputs("vecbench: only vecbench itself starts a runner. Try `vecbench run`.\n", stderr);
    return 2;
  }
  Channel channel{FileDescriptor(kChildSocket)};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (channel.peer_is_gone()) return 0;  // The parent died before that took hold.
  prctl(PR_SET_NAME, "vecbench-runner");
  // If memory runs out, the kernel should kill this process, not the service or someone's work.
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  Runner runner(catalog, channel);
  for (Received received = channel.receive(); received.status == Received::Status::line;
       received = channel.receive()) {
    try {
      channel.send(to_line(runner.answer(parse_command(received.line))));
    } catch (const std::exception& exception) {
      // After a sticky CUDA error only a new process can use the card.
      channel.send(to_line(Reply{.failure = runner.explain(exception)}));
      return 1;
    }
  }
  return 0;
}

}  // namespace vecbench
