#include "server/import/device_finder.h"

#include <algorithm>
#include <utility>

#include "schema/util/host_spelling.h"
#include "schema/util/ids.h"
#include "server/import/device_names.h"

namespace vecbench::importing {
namespace {

// Returns the GPUs that pass the test, except those that were retired before the run.
std::vector<const KnownDevice*> gpus_among(const std::vector<KnownDevice>& devices, const Run& run,
                                           const auto& test) {
  std::vector<const KnownDevice*> gpus;
  for (const KnownDevice& known : devices) {
    const bool was_gone = known.retired_at && *known.retired_at < run.started_at;
    if (known.device.kind == DeviceKind::gpu && !was_gone && test(run.device, known.device))
      gpus.push_back(&known);
  }
  return gpus;
}

DeviceFinder::Found not_found(std::string why) { return {.why_not = std::move(why)}; }

// A CUDA index depends on what was visible, so it identifies a GPU only in a host that has no
// other.
DeviceFinder::Found only_gpu_of(const std::vector<KnownDevice>& devices, const DraftRun& draft,
                                bool is_alone) {
  const Device& stated = draft.run.device;
  const auto gpus = gpus_among(devices, draft.run, [](auto&&...) { return true; });
  if (gpus.empty()) return not_found(fmt::format("no GPU is known on {}", quote(stated.host)));
  const Device& gpu = gpus.front()->device;
  if (stated.pci_address && gpu.pci_address) {
    return not_found(fmt::format("no known GPU of {} has the address {}", quote(stated.host),
                                 quote(*stated.pci_address)));
  }
  // An output that names no GPU at all may be a CPU's.
  const bool is_first = draft.gpu_index.empty() ? !stated.model.empty() || stated.pci_address
                                                : draft.gpu_index.starts_with('0');
  if (gpus.size() > 1 || !is_alone || !is_first || gpus.front()->is_only_imported ||
      has_other_serial(stated, gpu)) {
    return not_found(fmt::format("it does not show which GPU of {} it means", quote(stated.host)));
  }
  return {gpu.id, MatchedBy::only_gpu};
}

}  // namespace

DeviceFinder::DeviceFinder(KnownDevices* known, const std::vector<ToolOutput>& outputs)
    : known_(known) {
  for (const ToolOutput& output : outputs) {
    for (const DraftRun& draft : output.drafts) {
      const Device& device = draft.run.device;
      if (device.id.empty() && has_serial(device))
        unread_serials_.push_back(device.serial.value_or(""));
    }
  }
}

const std::optional<KnownDevice>& DeviceFinder::with_id(const std::string& id) {
  const auto [entry, is_new] = by_id_.try_emplace(id);
  if (is_new && known_ != nullptr) entry->second = known_->with_id(id);
  return entry->second;
}

// This lookup is the costly one, so it is made once, for all the serials of the file.
const std::vector<KnownDevice>& DeviceFinder::with_serial(const std::string& serial) {
  if (known_ != nullptr && !unread_serials_.empty()) {
    for (const KnownDevice& each : known_->with_serials(std::exchange(unread_serials_, {})))
      by_serial_[each.device.serial.value_or("")].push_back(each);
  }
  return by_serial_[serial];
}

const DeviceFinder::Host& DeviceFinder::host_named(const std::string& name) {
  const auto [entry, is_new] = by_host_.try_emplace(name);
  Host& host = entry->second;
  if (!is_new || known_ == nullptr || !is_stated(name)) return host;
  host.devices = known_->on_host(name);
  if (host.devices.empty()) return host;
  // "n1" may stand for n1.a.org or for n1.b.org, but not for both.
  const auto length = [](const KnownDevice& each) { return each.device.host.size(); };
  const std::string longest = std::ranges::max(host.devices, {}, length).device.host;
  const auto agrees = [&](const auto& each) { return may_be_same_host(each.device.host, longest); };
  if (std::ranges::all_of(host.devices, agrees)) return host;
  std::erase_if(host.devices,
                [&](const KnownDevice& each) { return lower(each.device.host) != lower(name); });
  host.is_ambiguous = host.devices.empty();
  return host;
}

std::string DeviceFinder::spelling_of(const std::string& host) {
  const std::vector<KnownDevice>& devices = host_named(host).devices;
  if (devices.empty()) return host;
  const auto rank = [&](const KnownDevice& each) {
    return std::pair(each.is_only_imported, each.device.host != host);
  };
  return std::ranges::min(devices, {}, rank).device.host;
}

Device DeviceFinder::node_of(const std::string& host) {
  const Host& known = host_named(host);
  if (known.is_ambiguous) {
    throw invalid("host", "is needed with its domain: {} fits several known hosts.", quote(host));
  }
  Device node = node_device(spelling_of(host));
  // A host's name may have characters that an id may not.
  std::ranges::replace_if(node.id, [](const char& c) { return !is_id({&c, 1}); }, '_');
  std::vector<Device> nodes;
  for (const KnownDevice& each : known.devices) {
    if (each.device.kind == DeviceKind::node) nodes.push_back(each.device);
  }
  // A node device under another id is used if it is the only one.
  const auto usual = std::ranges::find(nodes, node.id, &Device::id);
  if (usual != nodes.end()) return *usual;
  return nodes.size() == 1 ? nodes.front() : node;
}

DeviceFinder::Found DeviceFinder::find_gpu(const DraftRun& draft, bool is_alone) {
  const Run& run = draft.run;
  const Device& stated = run.device;
  const Host& host = host_named(stated.host);
  std::vector<const KnownDevice*> gpus = gpus_among(host.devices, run, has_same_serial);
  const std::string serial = stated.serial.value_or("");
  if (gpus.empty() && has_serial(stated))
    gpus = gpus_among(with_serial(serial), run, has_same_serial);
  if (gpus.size() == 1) return {gpus.front()->device.id, MatchedBy::serial};
  if (!gpus.empty()) return not_found("several known GPUs have the serial " + quote(serial));

  if (!is_stated(stated.host)) {
    if (has_serial(stated)) return not_found("no known GPU has the serial " + quote(serial));
    return not_found(stated.pci_address ? "its PCI addresses need a host" : "it has no id");
  }
  if (host.is_ambiguous) return not_found(quote(stated.host) + " fits several known hosts");
  gpus = gpus_among(host.devices, run, has_same_address);
  if (gpus.size() == 1) return {gpus.front()->device.id, MatchedBy::pci_address};
  if (gpus.empty()) return only_gpu_of(host.devices, draft, is_alone);
  return not_found(fmt::format("several known GPUs of {} have the address {}", quote(stated.host),
                               quote(stated.pci_address.value_or(""))));
}

}  // namespace vecbench::importing
