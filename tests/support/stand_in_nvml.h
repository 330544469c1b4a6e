#pragma once

#include <nvml.h>

#include <cstdint>
#include <filesystem>
#include <string>

// What the files of the stand-in for libnvidia-ml share.
//
// A test steers a card, even in another process, through the files in $STAND_IN_GPUS/UUID/. Each
// holds a number, and replaces the default of the setting() that has its name. These also act:
//
//   error  Every call about the card returns this code.
//   hang   Every call about the card waits for as long as this is not 0.
//   pids   Those of the processes listed in it that are alive use the card.
//   xids   The card raises the Xids listed in it, and the file is deleted.

// nvml.h leaves the handles' types to the library.
// NOLINTNEXTLINE(readability-identifier-naming)
struct nvmlDevice_st {
  std::string uuid;
  std::string pci_address;
};

namespace stand_in {

// Returns an empty path without STAND_IN_GPUS.
std::filesystem::path file_of(nvmlDevice_t card, const std::string& name);
std::uint64_t setting(nvmlDevice_t card, const std::string& name, std::uint64_t by_default = 0);
// Acts out `hang`, and returns the result of any call about the device. A MIG slice has no sensors.
nvmlReturn_t result_for(nvmlDevice_t device);

template <class T>
nvmlReturn_t give(T* to, std::type_identity_t<T> value) {
  *to = value;
  return NVML_SUCCESS;
}

// Gives a sensor's value, unless the call fails.
template <class T>
nvmlReturn_t sense(nvmlDevice_t device, T* to, std::type_identity_t<T> value) {
  const nvmlReturn_t result = result_for(device);
  return result == NVML_SUCCESS ? give(to, value) : result;
}

// Gives the value of a setting.
template <class T>
nvmlReturn_t sense_setting(nvmlDevice_t device, T* to, const std::string& name,
                           std::uint64_t by_default = 0) {
  return sense(device, to, static_cast<T>(setting(device, name, by_default)));
}

}  // namespace stand_in
