#include "engine/telemetry/nvml.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/telemetry/nvml_newer.h"
#include "engine/telemetry/nvml_status.h"
#include "schema/util/numbers.h"
#include "schema/util/system_files.h"

namespace vecbench {
namespace {

// All kinds of process are listed alike, by functions whose names end in _v3 or _v2.
using ListProcesses = nvml::Symbol<nvmlReturn_t(nvmlDevice_t, unsigned*, nvml::ProcessInfo*)>;

// The reason "idle" is left out, since it slows no work.
constexpr auto kThrottleReasons = std::to_array<std::pair<std::uint64_t, const char*>>({
    {nvmlClocksThrottleReasonApplicationsClocksSetting, "applications_clocks"},
    {nvmlClocksThrottleReasonSwPowerCap, "sw_power_cap"},
    {nvmlClocksThrottleReasonHwSlowdown, "hw_slowdown"},
    {nvmlClocksThrottleReasonSyncBoost, "sync_boost"},
    {nvmlClocksThrottleReasonSwThermalSlowdown, "sw_thermal"},
    {nvmlClocksThrottleReasonHwThermalSlowdown, "hw_thermal"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "hw_power_brake"},
    {nvmlClocksThrottleReasonDisplayClockSetting, "display_clocks"},
});

// A program that crashes can raise hundreds of Xids, and a fatal one may be queued behind them.
constexpr int kMostEventsAtOnce = 10'000;
constexpr unsigned kWholeCard = 0xFFFFFFFF;  // The MIG instance id of an event that has none.
// Both are less than any CUDA context takes.
constexpr double kUnexplainedBytes = 200e6;
constexpr double kIdleMpsServerBytes = 70e6;

class LoadedNvml final : public Nvml {
 public:
  explicit LoadedNvml(void* library) : card_(library) {}

  ~LoadedNvml() override {
    if (events_ != nullptr) card_.call_global(NVML(nvmlEventSetFree), events_);
    if (is_initialised_) card_.call_global(NVML(nvmlShutdown));
  }

  bool connect(const Device& device, const std::filesystem::path& root) {
    is_initialised_ = card_.call(NVML(nvmlInit_v2));
    if (!is_initialised_ || !find_card(device)) return false;
    device_ = card_.handle;
    if (device.card_id && find_by_uuid(device.id, device_) != NVML_SUCCESS) return false;
    // NVML's maximum is that of the card and its slot together, which would hide a narrow slot.
    const auto width = leading_number(read_text(
        root / "sys/bus/pci/devices" / device.pci_address.value_or("") / "max_link_width"));
    if (width && *width <= 16) card_width_ = static_cast<int>(*width);
    // Early R535 drivers write longer entries in their _v3 lists, which would overrun ours.
    if (driver().value_or("").starts_with("535.")) list_versions_ = {"_v2"};
    if (card_.call_global(NVML(nvmlEventSetCreate), &events_) == NVML_SUCCESS) {
      hears_xids_ = card_.call(NVML(nvmlDeviceRegisterEvents), card_.handle,
                               nvmlEventTypeXidCriticalError, events_);
    }
    return true;
  }

  std::optional<std::string> take_error() { return card_.take_error(); }

  Telemetry read() override {
    Telemetry now;
    now.sm_clock_mhz = card_.get(NVML(nvmlDeviceGetClockInfo), NVML_CLOCK_SM);
    now.max_sm_clock_mhz = card_.get(NVML(nvmlDeviceGetMaxClockInfo), NVML_CLOCK_SM);
    now.memory_clock_mhz = card_.get(NVML(nvmlDeviceGetClockInfo), NVML_CLOCK_MEM);
    now.max_memory_clock_mhz = card_.get(NVML(nvmlDeviceGetMaxClockInfo), NVML_CLOCK_MEM);
    now.pstate = card_.get<nvmlPstates_t>(NVML(nvmlDeviceGetPerformanceState));
    if (now.pstate > int{NVML_PSTATE_15}) now.pstate.reset();
    now.throttle_reasons = throttle_reasons();
    read_heat_and_power(now);

    now.pcie_generation = card_.get(NVML(nvmlDeviceGetCurrPcieLinkGeneration));
    now.max_pcie_generation = card_.get(NVML(nvmlDeviceGetMaxPcieLinkGeneration));
    now.pcie_width = card_.get(NVML(nvmlDeviceGetCurrPcieLinkWidth));
    now.max_pcie_width = card_.get(NVML(nvmlDeviceGetMaxPcieLinkWidth));
    // The width from /sys must not make a card that gives no answer look as if it had given one.
    if (has_answered(now)) now.max_pcie_width = std::max(now.max_pcie_width, card_width_);
    now.pcie_replays = card_.get(NVML(nvmlDeviceGetPcieReplayCounter));

    read_memory_errors(now);
    now.xids = take_xids();
    if (const int count = compute_processes().count; count > 0) now.other_processes = count - 1;
    now.nvml_error = take_error();
    return now;
  }

  void add_status(Telemetry& reading, bool validates_inforom) override {
    nvml::read_status(card_, reading);
    if (validates_inforom) reading.inforom_corrupt = nvml::is_inforom_corrupt(card_);
    add_xids(reading, take_xids());
    if (auto error = take_error(); reading.nvml_error != kGpuIsLost && error)
      reading.nvml_error = std::move(error);
  }

  std::optional<std::vector<std::string>> throttle_reasons() override {
    auto mask = card_.get<unsigned long long>(
        nvml::Getter<unsigned long long>{"nvmlDeviceGetCurrentClocksEventReasons"});
    // Older drivers have only the older name.
    if (!mask)
      mask = card_.get<unsigned long long>(NVML(nvmlDeviceGetCurrentClocksThrottleReasons));
    if (!mask) return std::nullopt;
    std::vector<std::string> reasons;
    for (const auto& [bit, name] : kThrottleReasons) {
      if ((*mask & bit) != 0) reasons.emplace_back(name);
    }
    return reasons;
  }

  // This counts processes and ignores their pids, which in a container may be the host's.
  std::optional<bool> is_shared() override {
    const Processes compute = compute_processes();
    if (compute.count == 0) return std::nullopt;  // Not even this process is shown.
    if (compute.count > 1) return true;
    // A desktop, or a process of another container, may or may not be at work.
    if (processes("Graphics").count > 0 || has_unlisted_users(compute.bytes)) return std::nullopt;
    return false;
  }

  std::optional<std::vector<int>> take_xids() override {
    if (!hears_xids_) return std::nullopt;
    // On a card that is cut into MIG slices, an event may belong to another slice.
    unsigned instance = kWholeCard;
    if (device_ != card_.handle)
      card_.call_global(NVML(nvmlDeviceGetGpuInstanceId), device_, &instance);
    std::vector<int> xids;
    nvmlEventData_t event{};
    for (int taken = 0; taken < kMostEventsAtOnce; ++taken) {
      if (card_.call_global(NVML(nvmlEventSetWait_v2), events_, &event, 0) != NVML_SUCCESS) break;
      const unsigned source = event.gpuInstanceId;
      const bool is_ours = instance == kWholeCard || source == kWholeCard || source == instance;
      const auto xid = static_cast<int>(event.eventData);
      if (is_ours && std::ranges::count(xids, xid) == 0) xids.push_back(xid);
    }
    return xids;
  }

  [[nodiscard]] bool is_in_use() const override {
    const auto [count, bytes, working_pids] = processes("Compute");
    if (count > 1 || (count == 1 && (bytes == 0 || bytes > kIdleMpsServerBytes))) return true;
    return has_unlisted_users(bytes + processes("Graphics").bytes);
  }

  [[nodiscard]] Users users() const override {
    const Processes compute = processes("Compute");
    std::vector<int> pids = compute.working_pids;
    for (const int client : processes("MPSCompute").working_pids) {
      if (std::ranges::count(pids, client) == 0) pids.push_back(client);
    }
    return {std::move(pids),
            processes("Graphics").count == 0 && !has_unlisted_users(compute.bytes)};
  }

  [[nodiscard]] std::optional<std::string> serial() const override {
    return card_.text(NVML(nvmlDeviceGetSerial), card_.handle);
  }
  [[nodiscard]] std::optional<std::string> vbios() const override {
    return card_.text(NVML(nvmlDeviceGetVbiosVersion), card_.handle);
  }
  [[nodiscard]] std::optional<std::string> driver() const override {
    return card_.text(NVML(nvmlSystemGetDriverVersion));
  }
  [[nodiscard]] std::optional<int> cores() const override {
    return card_.get(NVML(nvmlDeviceGetNumGpuCores));
  }

 private:
  struct Processes {
    int count = 0;
    double bytes = 0;  // NVML gives all ones for an unknown size, which makes this huge.
    std::vector<int> working_pids;  // Leaves out those that are as small as an idle MPS server.
  };

  nvmlReturn_t find_by_uuid(const std::string& uuid, nvmlDevice_t& handle) const {
    return card_.call_global(NVML(nvmlDeviceGetHandleByUUID), uuid.c_str(), &handle);
  }

  // Finds the card by UUID, since NVML's indexes are not CUDA's. That search can fail because any
  // card of the machine is lost, so then the card's PCI address tells whether it is this one.
  bool find_card(const Device& device) {
    const std::string uuid = device.card_id.value_or(device.id);
    const nvmlReturn_t result = find_by_uuid(uuid, card_.handle);
    if (result == NVML_SUCCESS || !device.pci_address) return card_.note(result) == NVML_SUCCESS;
    return card_.call(NVML(nvmlDeviceGetHandleByPciBusId_v2), device.pci_address->c_str(),
                      &card_.handle) &&
           card_.text(NVML(nvmlDeviceGetUUID), card_.handle) == uuid;
  }

  void read_heat_and_power(Telemetry& now) const {
    now.temperature_c = card_.get(NVML(nvmlDeviceGetTemperature), NVML_TEMPERATURE_GPU);
#ifdef nvmlTemperature_v1
    if (nvmlTemperature_v1_t answer{nvmlTemperature_v1, NVML_TEMPERATURE_GPU};
        !now.temperature_c && card_.call(NVML(nvmlDeviceGetTemperatureV), card_.handle, &answer)) {
      now.temperature_c = answer.temperature;
    }
#endif
    // A card without the sensor may answer 0.
    if (const auto memory = card_.field(NVML_FI_DEV_MEMORY_TEMP); memory > 0U)
      now.memory_temperature_c = memory;
#ifdef NVML_FI_DEV_POWER_INSTANT
    now.power_w = nvml::watts(card_.field(NVML_FI_DEV_POWER_INSTANT));
#endif
    // The older function gives the mean of the last second.
    if (!now.power_w) now.power_w = nvml::watts(card_.get(NVML(nvmlDeviceGetPowerUsage)));
    now.power_limit_w = nvml::watts(card_.get(NVML(nvmlDeviceGetEnforcedPowerLimit)));
  }

  void read_memory_errors(Telemetry& now) const {
    if (nvmlEnableState_t current{}, pending{};
        card_.call(NVML(nvmlDeviceGetEccMode), card_.handle, &current, &pending)) {
      now.ecc_enabled = current != NVML_FEATURE_DISABLED;
    }
    const auto errors = [&](nvmlMemoryErrorType_t type, nvmlEccCounterType_t counter) {
      return card_.get<unsigned long long>(NVML(nvmlDeviceGetTotalEccErrors), type, counter);
    };
    now.ecc_corrected = errors(NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_VOLATILE_ECC);
    now.ecc_uncorrected = errors(NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_VOLATILE_ECC);
    now.ecc_corrected_lifetime = errors(NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_AGGREGATE_ECC);
    now.ecc_uncorrected_lifetime = errors(NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_AGGREGATE_ECC);
    if (unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
        card_.call(NVML(nvmlDeviceGetRemappedRows), card_.handle, &corrected, &uncorrected,
                   &pending, &failed)) {
      now.remapped_rows = {static_cast<int>(corrected), static_cast<int>(uncorrected), pending != 0,
                           failed != 0};
    }
  }

  // Lists the processes of a kind: "Compute", "Graphics" or "MPSCompute". Finds none on an error.
  [[nodiscard]] Processes processes(const std::string& kind) const {
    std::array<nvml::ProcessInfo, 256> infos{};
    for (const char* version : list_versions_) {
      unsigned count = infos.size();
      const ListProcesses list{"nvmlDeviceGet" + kind + "RunningProcesses" + version};
      if (!card_.call(list, device_, &count, infos.data())) continue;
      Processes found{static_cast<int>(count)};
      for (const nvml::ProcessInfo& info : std::span(infos).first(count)) {
        const auto bytes = static_cast<double>(info.used_bytes);
        found.bytes += bytes;
        if (bytes == 0 || bytes > kIdleMpsServerBytes)
          found.working_pids.push_back(static_cast<int>(info.pid));
      }
      return found;
    }
    return {};
  }

  // Leaves out an MPS server, which NVML lists although it does no work of its own.
  [[nodiscard]] Processes compute_processes() const {
    Processes all = processes("Compute");
    if (const int clients = all.count < 2 ? 0 : processes("MPSCompute").count; clients > 0)
      all.count = std::max(all.count - 1, clients);
    return all;
  }

  [[nodiscard]] bool has_unlisted_users(double listed_bytes) const {
    // Where the GPU's memory is a NUMA node, pages stay in use after their process has gone.
    if (card_.get(nvml::Getter<unsigned>{"nvmlDeviceGetNumaNodeId"})) return false;
    nvmlMemory_v2_t memory{.version = nvmlMemory_v2};
    return card_.call(NVML(nvmlDeviceGetMemoryInfo_v2), device_, &memory) &&
           static_cast<double>(memory.used) > listed_bytes + kUnexplainedBytes;
  }

  nvml::Card card_;                // The whole card, which has the sensors.
  nvmlDevice_t device_ = nullptr;  // The card or one of its MIG slices.
  bool is_initialised_ = false;
  std::vector<const char*> list_versions_{"_v3", "_v2"};
  nvmlEventSet_t events_ = nullptr;
  bool hears_xids_ = false;
  std::optional<int> card_width_;
};

}  // namespace

Nvml::Attachment Nvml::attach(const Device& device, const char* library,
                              const std::filesystem::path& root) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr || dlsym(handle, "nvmlInit_v2") == nullptr) return {};
  auto loaded = std::make_unique<LoadedNvml>(handle);
  if (loaded->connect(device, root)) return {.nvml = std::move(loaded)};
  return {.failure = Telemetry{.nvml_error = loaded->take_error()}};
}

}  // namespace vecbench
