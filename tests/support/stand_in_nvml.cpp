// Stands in for libnvidia-ml. It is built twice: whole, and with OLD_DRIVER, where the newer
// functions are missing and the card supports less. nvml.h checks the types of all that it
// declares.
#include "support/stand_in_nvml.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,misc-use-internal-linkage)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
struct nvmlEventSet_st {
  nvmlDevice_t card = nullptr;
  std::deque<unsigned> xids;
};

using stand_in::give;
using stand_in::sense;
using stand_in::sense_setting;
using stand_in::setting;

namespace {

// The first card has many faults, and the others have none.
auto& devices() {
  static std::array<nvmlDevice_st, 6> all{{{"GPU-card", "0000:19:00.0"},
                                           {"GPU-a", "0000:2a:00.0"},
                                           {"GPU-b", "0000:3b:00.0"},
                                           {"GPU-c", "0000:4c:00.0"},
                                           {"GPU-d", "0000:5d:00.0"},
                                           {"MIG-slice", ""}}};
  return all;
}

[[maybe_unused]] bool is_sick(nvmlDevice_t card) { return card->uuid == "GPU-card"; }

unsigned compute_processes = 1;
unsigned graphics_processes = 0;
std::uint64_t used_bytes = 0;
unsigned xids_waiting = 0;
unsigned mps_clients = 0;

nvmlReturn_t list(unsigned* count, nvmlProcessInfo_t* infos, unsigned processes) {
  for (unsigned i = 0; i < processes; ++i) infos[i] = {4000 + i, 1'000'000'000, 0, 0};
  return give(count, processes);
}

nvmlReturn_t give_text(char* to, unsigned size, const char* text) {
  std::snprintf(to, size, "%s", text);
  return NVML_SUCCESS;
}

}  // namespace

std::filesystem::path stand_in::file_of(nvmlDevice_t card, const std::string& name) {
  const char* folder = std::getenv("STAND_IN_GPUS");  // NOLINT(concurrency-mt-unsafe)
  return folder != nullptr ? std::filesystem::path(folder) / card->uuid / name : "";
}

std::uint64_t stand_in::setting(nvmlDevice_t card, const std::string& name,
                                std::uint64_t by_default) {
  std::uint64_t value = 0;
  return std::ifstream(file_of(card, name)) >> value ? value : by_default;
}

nvmlReturn_t stand_in::result_for(nvmlDevice_t device) {
  if (device->uuid == "MIG-slice") return NVML_ERROR_NOT_SUPPORTED;
  while (setting(device, "hang") != 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return static_cast<nvmlReturn_t>(setting(device, "error"));
}

extern "C" {

void stand_in_set(unsigned compute, unsigned graphics, std::uint64_t used, int xids) {
  compute_processes = compute;
  graphics_processes = graphics;
  used_bytes = used;
  xids_waiting = static_cast<unsigned>(xids);
}

void stand_in_set_mps(unsigned clients) { mps_clients = clients; }

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) { return give(set, new nvmlEventSet_st); }
nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  delete set;
  return NVML_SUCCESS;
}

// nvml.h says that this may fail if any card is lost. Here it stops at the first lost one.
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  for (nvmlDevice_st& each : devices()) {
    const auto error = static_cast<nvmlReturn_t>(setting(&each, "error"));
    if (error == NVML_ERROR_GPU_IS_LOST) return error;
    if (each.uuid == uuid) return error == NVML_SUCCESS ? give(device, &each) : error;
  }
  return NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  for (nvmlDevice_st& each : devices()) {
    if (each.pci_address == address) return sense(&each, device, &each);
  }
  return NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t d, char* text, unsigned size) {
  return give_text(text, size, d->uuid.c_str());
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t d, nvmlClockType_t clock, unsigned* mhz) {
  return sense(d, mhz, clock == NVML_CLOCK_SM ? 1410 : 2619);
}

#ifdef OLD_DRIVER

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t d, unsigned* milliwatts) {
  return sense(d, milliwatts, 250'500);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t d, unsigned long long* mask) {
  return sense(d, mask,
               nvmlClocksThrottleReasonGpuIdle | nvmlClocksThrottleReasonSwThermalSlowdown);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t d, nvmlTemperatureSensors_t, unsigned* celsius) {
  return sense(d, celsius, 55);
}
nvmlReturn_t nvmlDeviceGetPerformanceState(nvmlDevice_t d, nvmlPstates_t* state) {
  return sense(d, state, NVML_PSTATE_UNKNOWN);
}
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t, unsigned* count,
                                                     nvmlProcessInfo_t* infos) {
  return list(count, infos, compute_processes);
}
// As in early R535 drivers, these entries are 8 bytes longer than the others.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned* count,
                                                     nvmlProcessInfo_t* infos) {
  std::memset(infos, 0xFF, *count * (sizeof *infos + 8));
  return give(count, 99);
}
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return give_text(text, size, "535.54.03");
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t, nvmlClockType_t, unsigned*) {
  return NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t, nvmlMemoryErrorType_t, nvmlEccCounterType_t,
                                         unsigned long long*) {
  return NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t, char*, unsigned) { return NVML_ERROR_NOT_SUPPORTED; }
nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t, unsigned long long, nvmlEventSet_t) {
  return NVML_ERROR_NOT_SUPPORTED;
}

#else

nvmlReturn_t nvmlShutdown() { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t d, nvmlClockType_t clock, unsigned* mhz) {
  return sense(d, mhz, clock == NVML_CLOCK_SM ? 1980 : 2620);
}
nvmlReturn_t nvmlDeviceGetPerformanceState(nvmlDevice_t d, nvmlPstates_t* state) {
  return sense(d, state, NVML_PSTATE_2);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t d, unsigned long long* mask) {
  const unsigned long long hot = is_sick(d) ? nvmlClocksThrottleReasonHwThermalSlowdown : 0;
  return sense_setting(d, mask, "clock_reasons",
                       nvmlClocksThrottleReasonGpuIdle | nvmlClocksThrottleReasonSwPowerCap | hot);
}

// A build with an older nvml.h reads the temperature and the power through older functions.
#ifdef nvmlTemperature_v1
nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t d, nvmlTemperature_t* info) {
  return info->version == nvmlTemperature_v1 ? sense(d, &info->temperature, 83)
                                             : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}
#else
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t d, nvmlTemperatureSensors_t, unsigned* celsius) {
  return sense(d, celsius, 83);
}
#endif
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t d, unsigned* milliwatts) {
#ifdef NVML_FI_DEV_POWER_INSTANT
  return sense(d, milliwatts, 250'500);
#else
  return sense(d, milliwatts, 690'250);
#endif
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t d, unsigned* milliwatts) {
  return sense(d, milliwatts, 700'000);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t d, unsigned* value) {
  return sense(d, value, is_sick(d) ? 4 : 5);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t d, unsigned* value) {
  return sense(d, value, 5);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t d, unsigned* value) {
  return sense(d, value, is_sick(d) ? 8 : 16);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t d, unsigned* value) {
  return sense(d, value, 16);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t d, unsigned* value) {
  return sense(d, value, 4'000'000'000);
}
nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t d, nvmlEnableState_t* current,
                                  nvmlEnableState_t* pending) {
  *pending = NVML_FEATURE_DISABLED;
  return sense(d, current, NVML_FEATURE_ENABLED);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t d, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  if (!is_sick(d)) return sense(d, count, 0);
  const unsigned errors = type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? 1 : 2;
  return sense(d, count, counter == NVML_AGGREGATE_ECC ? errors + 10 : errors);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t d, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  *corrected = 3;
  *uncorrected = 4;
  *pending = 0;
  return sense_setting(d, failed, "remap_failed", is_sick(d) ? 1 : 0);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t d, unsigned* count,
                                                     nvmlProcessInfo_t* infos) {
  list(count, infos, static_cast<unsigned>(setting(d, "processes", compute_processes)));
  std::ifstream pids(stand_in::file_of(d, "pids"));
  for (unsigned pid = 0; pids >> pid;) {
    if (std::filesystem::exists("/proc/" + std::to_string(pid) + "/exe"))
      infos[(*count)++] = {pid, 1'000'000'000, 0, 0};
  }
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t, unsigned* count,
                                                      nvmlProcessInfo_t* infos) {
  return list(count, infos, graphics_processes);
}
nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t, unsigned* count,
                                                        nvmlProcessInfo_t* infos) {
  return list(count, infos, mps_clients);
}
nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t, unsigned* id) { return give(id, 2); }
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t, nvmlMemory_v2_t* memory) {
  return memory->version == nvmlMemory_v2 ? give(&memory->used, used_bytes)
                                          : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t, char* text, unsigned size) {
  return give_text(text, size, "1650");
}
nvmlReturn_t nvmlDeviceGetNumGpuCores(nvmlDevice_t, unsigned* cores) {
  *cores = 16896;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t, char* text, unsigned size) {
  return give_text(text, size, "96.00");
}
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return give_text(text, size, "580.1");
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t d, unsigned long long types,
                                      nvmlEventSet_t set) {
  set->card = d;
  return types == nvmlEventTypeXidCriticalError ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t* event, unsigned) {
  if (std::ifstream raised{stand_in::file_of(set->card, "xids")}) {
    for (unsigned xid = 0; raised >> xid;) set->xids.push_back(xid);
    std::filesystem::remove(stand_in::file_of(set->card, "xids"));
  }
  if (!set->xids.empty()) {
    *event = {.eventData = set->xids.front(), .gpuInstanceId = UINT32_MAX};
    set->xids.pop_front();
    return NVML_SUCCESS;
  }
  // Of stand_in_set()'s, Xid 63 comes from MIG instance 1, Xid 64 from instance 2, and any other
  // from the whole card.
  event->gpuInstanceId = xids_waiting <= 2 ? xids_waiting : UINT32_MAX;
  return xids_waiting > 0 ? give(&event->eventData, 62 + xids_waiting--) : NVML_ERROR_TIMEOUT;
}

#endif
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(readability-identifier-naming,readability-named-parameter,misc-use-internal-linkage)
