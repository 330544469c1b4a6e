#include "engine/runner/command_sensors.h"

#include <fmt/core.h>

#include <utility>

#include "engine/measuring/failure.h"
#include "engine/telemetry/sensors.h"

namespace vecbench {
namespace {

constexpr Seconds kSampleInterval{0.2};
constexpr Seconds kTimeForDriver{30};
constexpr Seconds kMoment{0.001};
// A command also starts up and winds down. A sample is under load at this share of the most power.
constexpr double kLoadedPowerShare = 0.6;

// Takes from `sample` the readings that depend on the load.
void copy_load(const Telemetry& sample, Telemetry& to) {
  const auto copy = [&](auto... members) { ((to.*members = sample.*members), ...); };
  using T = Telemetry;
  copy(&T::sm_clock_mhz, &T::memory_clock_mhz, &T::pstate, &T::throttle_reasons, &T::temperature_c,
       &T::memory_temperature_c, &T::power_w, &T::pcie_generation, &T::pcie_width);
}

}  // namespace

void CommandSensors::State::add_sample(Telemetry sample) {
  if (gpu.telemetry) add_xids(*gpu.telemetry, sample.xids);
  if (!has_answered(sample)) return;
  const Telemetry before = std::exchange(last_sample, sample).value_or(Telemetry());
  // By itself, hw_slowdown may show for a moment whenever the clocks change.
  const auto earlier = before.throttle_reasons.value_or(std::vector<std::string>());
  if (sample.throttle_reasons && std::ranges::count(earlier, "hw_slowdown") == 0)
    std::erase(*sample.throttle_reasons, "hw_slowdown");
  const double power_w = sample.power_w.value_or(0);
  most_power_w = std::max(most_power_w, power_w);
  if (power_w >= kLoadedPowerShare * most_power_w) under_load = std::move(sample);
}

// One sample is not believed: a process of the command may start or end between the driver's list
// and our look at its processes.
void CommandSensors::State::add_contention(std::optional<bool> saw_others) {
  const std::optional<bool> before = std::exchange(last_saw_others, saw_others);
  if (saw_others == before) gpu.contended = any_of({gpu.contended, saw_others});
}

CommandSensors::CommandSensors(const std::vector<Device>& gpus,
                               const StuckProcesses& stuck_processes, int wake)
    : wake_(wake) {
  for (const Device& gpu : gpus) states_.push_back({.gpu = {gpu}});
  if (!gpus.empty()) runner_ = std::make_unique<RunnerProcess>(stuck_processes);
  read_all(true);
}

void CommandSensors::ask(const Command& command) {
  runner_->channel().send(to_line(command));
  asked_at_ = Clock::now();
}

std::optional<std::vector<IdleGpuReading>> CommandSensors::receive(Seconds time) {
  const Received received = runner_->channel().receive(deadline_in(time), wake_);
  if (received.status == Received::Status::closed) {
    throw Failure(ErrorCode::runner_crashed,
                  fmt::format("The runner that read the GPUs' sensors {}.", runner_->kill()));
  }
  if (received.status != Received::Status::line) {
    if (!asked_at_ || Clock::now() - *asked_at_ < kTimeForDriver) return std::nullopt;
    runner_->kill();
    throw Failure(ErrorCode::device_unavailable,
                  fmt::format("The driver gave no answer within {:g} s.", kTimeForDriver.count()));
  }
  asked_at_.reset();
  Reply reply = parse_reply(received.line);
  if (reply.failure) throw Failure(reply.failure->code, reply.failure->detail);
  return std::move(reply.readings);
}

void CommandSensors::read_all(bool is_first) {
  for (State& state : states_) {
    WatchedGpu& gpu = state.gpu;
    ask({.read_sensors = gpu.device, .validates_inforom = !is_first});
    const auto answer = receive(kTimeForDriver);
    if (!answer) return;
    if (answer->empty()) continue;  // NVML is not installed.
    const IdleGpuReading& reading = answer->front();
    if (is_first) {
      gpu.device.serial = reading.serial;
      gpu.driver = reading.readings.driver;
      gpu.vbios = reading.vbios;
      gpu.contended = reading.readings.in_use;
    }
    const auto before = std::exchange(gpu.telemetry, reading.readings.telemetry);
    if (before && gpu.telemetry) add_xids(*gpu.telemetry, before->xids);
  }
}

bool CommandSensors::receive_samples(Seconds time) {
  const auto readings = receive(time);
  if (!readings) return false;
  for (const IdleGpuReading& reading : *readings) {
    for (State& state : states_) {
      if (state.gpu.device.id != reading.device_id) continue;
      state.add_sample(reading.readings.telemetry.value_or(Telemetry()));
      state.add_contention(reading.readings.in_use);
    }
  }
  next_sample_ = deadline_in(kSampleInterval);
  return true;
}

void CommandSensors::sample(std::optional<int> ancestor) {
  if (!runner_) return;
  if (!asked_at_ && Clock::now() >= next_sample_) ask({.take_samples = true, .ancestor = ancestor});
  receive_samples(kMoment);
}

void CommandSensors::finish() {
  if (!asked_at_ || receive_samples(kTimeForDriver)) read_all(false);
}

std::optional<std::string> CommandSensors::contended_gpu() const {
  for (const State& state : states_) {
    if (state.gpu.contended == true) return state.gpu.device.id;
  }
  return std::nullopt;
}

std::vector<WatchedGpu> CommandSensors::results() const {
  std::vector<WatchedGpu> gpus;
  for (const State& state : states_) {
    WatchedGpu& gpu = gpus.emplace_back(state.gpu);
    if (gpu.telemetry && state.under_load) copy_load(*state.under_load, *gpu.telemetry);
  }
  return gpus;
}

}  // namespace vecbench
