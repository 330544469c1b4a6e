#include "server/analysis/gpu_count.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "schema/util/text.h"
#include "server/analysis/description.h"

namespace vecbench::analysis {
namespace {

// Nobody swaps a card in less time. Cards that ran closer together are both there, whatever
// addresses a virtual machine shows.
constexpr std::chrono::minutes kTimeToSwapCard{10};

Timestamp last_report_of(const DeviceRecord& record) {
  return std::max(record.last_run_at.value_or(Timestamp()),
                  record.heartbeat ? record.heartbeat->received_at : Timestamp());
}

// A slice that does not name its card is still known by the card's address or serial number.
std::string card_of(const Device& device) {
  if (!is_slice(device)) return device.id;
  return device.card_id.value_or(device.pci_address.value_or(device.serial.value_or("")));
}

}  // namespace

int count_cards(std::span<const DeviceRecord> records) {
  std::vector<const DeviceRecord*> gpus;
  std::map<std::string, Timestamp> newest_at_address;
  for (const DeviceRecord& record : records) {
    if (record.retired || record.device.kind != DeviceKind::gpu) continue;
    gpus.push_back(&record);
    if (!record.device.pci_address) continue;
    Timestamp& newest = newest_at_address[lower(*record.device.pci_address)];
    newest = std::max(newest, last_report_of(record));
  }
  std::set<std::string> cards;
  for (const DeviceRecord* gpu : gpus) {
    const auto& address = gpu->device.pci_address;
    if (!address || newest_at_address[lower(*address)] - last_report_of(*gpu) <= kTimeToSwapCard)
      cards.insert(card_of(gpu->device));
  }
  return static_cast<int>(cards.size());
}

std::optional<Reason> too_few_gpus(int expected, int found, bool has_slices) {
  if (found >= expected) return std::nullopt;
  const std::string count = fmt::format("Expected {} GPUs, but found {}.", expected, found);
  if (has_slices) {
    return Reason{.code = "not_visible",
                  .text = count + " CUDA does not show a process every MIG slice.",
                  .health = HealthStatus::unknown};
  }
  return Reason{.code = kMissingCode, .text = count, .health = HealthStatus::failing};
}

}  // namespace vecbench::analysis
