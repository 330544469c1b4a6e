#pragma once

#include <filesystem>
#include <memory>

#include "engine/telemetry/sensors.h"
#include "schema/model/device.h"

namespace vecbench {

// Reads one GPU through NVIDIA's management library, which is loaded at run time and may lack any
// function. As Sensors, it assumes that this process has a context on the GPU, and does not count
// that among the other processes.
class Nvml : public Sensors {
 public:
  static constexpr const char* kLibrary = "libnvidia-ml.so.1";

  // The result of attach(). Neither member is set if the library is not installed.
  struct Attachment {
    std::unique_ptr<Nvml> nvml;
    // If the library cannot reach the device: a reading that has `nvml_error` at most.
    std::optional<Telemetry> failure;
  };

  // The processes that have a context on the GPU, apart from an MPS server.
  struct Users {
    std::vector<int> pids;     // In a container, these may be the host's ids.
    bool is_complete = false;  // False if there may be others, which the driver does not list.
  };

  static Attachment attach(const Device& device, const char* library = kLibrary,
                           const std::filesystem::path& root = "/");

  // Returns null if the library is missing or cannot reach the device.
  static std::unique_ptr<Nvml> open(const Device& device, const char* library = kLibrary,
                                    const std::filesystem::path& root = "/") {
    return attach(device, library, root).nvml;
  }

  // Tells a caller without a context whether any process has one. Returns false if unknown.
  [[nodiscard]] virtual bool is_in_use() const = 0;
  [[nodiscard]] virtual Users users() const = 0;

  [[nodiscard]] virtual std::optional<std::string> serial() const = 0;
  [[nodiscard]] virtual std::optional<std::string> vbios() const = 0;
  [[nodiscard]] virtual std::optional<std::string> driver() const = 0;
  // Returns the CUDA cores of the whole card, whatever share of them this process may use.
  [[nodiscard]] virtual std::optional<int> cores() const = 0;
};

}  // namespace vecbench
