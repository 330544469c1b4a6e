#pragma once

#include "engine/runner/protocol.h"
#include "engine/runner/runner_process.h"

namespace vecbench {

// What was seen of one GPU while a configured command ran.
struct WatchedGpu {
  Device device;
  std::optional<std::string> driver;
  std::optional<std::string> vbios;
  std::optional<Telemetry> telemetry;  // The clocks and heat are those of a moment under load.
  std::optional<bool> contended;
};

// Follows the GPUs of a configured command, through a runner that makes no CUDA context. Use it
// from one thread. It throws a Failure if the runner dies or the driver does not answer.
class CommandSensors {
 public:
  // Takes a first reading, for which the command must not have started. Waits end early when the
  // descriptor `wake` becomes readable.
  CommandSensors(const std::vector<Device>& gpus, const StuckProcesses& stuck_processes, int wake);

  // Takes a further sample if one is due, without waiting for it. The descendants of `ancestor` are
  // the command's own processes. Without one, nothing that starts now counts as contention.
  void sample(std::optional<int> ancestor);
  // Takes a last reading, for the error counters and the status.
  void finish();

  // Returns the id of a GPU that another process has used, if there is one.
  [[nodiscard]] std::optional<std::string> contended_gpu() const;
  [[nodiscard]] std::vector<WatchedGpu> results() const;

 private:
  struct State {
    WatchedGpu gpu;
    std::optional<Telemetry> last_sample;
    std::optional<Telemetry> under_load;
    double most_power_w = 0;
    std::optional<bool> last_saw_others = false;

    void add_sample(Telemetry sample);
    void add_contention(std::optional<bool> saw_others);
  };

  void ask(const Command& command);
  // Returns the answer's readings, or nothing if the time is up or the wait was ended.
  std::optional<std::vector<IdleGpuReading>> receive(Seconds time);
  bool receive_samples(Seconds time);
  void read_all(bool is_first);

  int wake_;
  std::vector<State> states_;
  std::unique_ptr<RunnerProcess> runner_;  // Null without GPUs.
  std::optional<Clock::time_point> asked_at_;
  Clock::time_point next_sample_;
};

}  // namespace vecbench
