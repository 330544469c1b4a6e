#include "server/service/ingest/import_targets.h"

#include "schema/model/imported_run.h"
#include "schema/util/host_spelling.h"
#include "server/analysis/description.h"
#include "server/import/device_names.h"
#include "server/import/percent_of_peak.h"

namespace vecbench {
namespace {

// Another tool's file may add to what other such files have said, but not to a device's own report.
Device described_by_both(const Device& stated, const KnownDevice& known) {
  Device device = known.device;
  if (importing::is_stated(stated.model) && device.kind != DeviceKind::node &&
      (!importing::is_stated(device.model) ||
       (known.is_only_imported && stated.model.size() > device.model.size()))) {
    device.model = stated.model;
  }
  if (!known.is_only_imported && importing::is_stated(known.device.model)) return device;
  Device added = stated;
  std::tie(added.kind, added.model, added.host) = std::tie(device.kind, device.model, device.host);
  return analysis::fill_gaps({device}, {added}).device;
}

}  // namespace

std::optional<KnownDevice> StoredDevices::with_id(const std::string& id) {
  return database_.read([&](auto& db) { return store::known_device(db, id); });
}

std::vector<KnownDevice> StoredDevices::on_host(const std::string& host) {
  return database_.read([&](auto& db) { return store::known_devices_on(db, host); });
}

std::vector<KnownDevice> StoredDevices::with_serials(const std::vector<std::string>& serials) {
  return database_.read([&](auto& db) { return store::known_devices_with_serials(db, serials); });
}

ImportTargets::Target& ImportTargets::target(const std::string& id) {
  const auto [entry, is_first] = targets_.try_emplace(id);
  if (is_first) {
    entry->second.known = store::known_device(db_, id);
    entry->second.is_new = !entry->second.known;
  }
  return entry->second;
}

bool ImportTargets::is_new(const std::string& id) { return target(id).is_new; }

std::string ImportTargets::stored_name(const std::string& name, const char* instead) const {
  return may_read_ ? quote(name) : instead;
}

void ImportTargets::check_same_card(const Device& stated, const Device& known) const {
  if (known.kind == DeviceKind::node) return;
  const std::string name = may_read_ ? known.id : "its device";
  if (importing::is_stated(stated.model) && importing::is_stated(known.model) &&
      !importing::may_be_same_model(stated.model, known.model)) {
    throw Problem(ProblemKind::invalid,
                  fmt::format("The file is of the model {}, but {} is {}. Give device= the id of "
                              "the card that was measured.",
                              quote(stated.model), name, stored_name(known.model, "another model")),
                  "device");
  }
  if (importing::has_other_serial(stated, known)) {
    throw Problem(ProblemKind::invalid,
                  fmt::format("The file is of the card with the serial {}, but {} has {}. Give "
                              "device= the ids in the file's order, or leave it out.",
                              quote(stated.serial.value_or("")), name,
                              stored_name(known.serial.value_or(""), "another")),
                  "device");
  }
}

// Returns the known spelling of the host that the device was in at the time of the run.
std::string ImportTargets::host_of(const Run& run, const Device& known) {
  const std::string& stated = run.device.host;
  const bool has_host = importing::is_stated(stated);
  if (!importing::is_stated(known.host)) return stated;
  if (has_host && may_be_same_host(stated, known.host)) return known.host;
  // A device's own run may show that it has moved.
  if (!is_imported(run.labels)) return has_host ? stated : known.host;

  const auto [entry, is_first] = target(known.id).hosts.try_emplace(run.started_at);
  if (is_first) entry->second = store::hosts_around(db_, known.id, run.started_at);
  const auto& [before, after] = entry->second;
  if (!has_host) {
    const std::string then = after ? before.value_or(*after) : known.host;
    return may_be_same_host(then, known.host) ? known.host : then;
  }
  for (const auto& host : {before, after}) {
    if (host && may_be_same_host(stated, *host)) return *host;
  }
  throw Problem(
      ProblemKind::invalid,
      fmt::format("The file is from the host {}, but {} is in {}. Check device= and host=. If the "
                  "card has moved, run vecbench on it there first.",
                  quote(stated), may_read_ ? known.id : "its device",
                  stored_name(known.host, "another")),
      "host");
}

void ImportTargets::check_duplicate(const Run& run, const Run& stored) {
  const auto& known = target(run.device.id).known;
  // Whatever an older release stored from this file is not held against it.
  if (known && is_imported(run.labels) && importing::is_stated(run.device.host) &&
      !may_be_same_host(run.device.host, stored.device.host))
    host_of(run, known->device);
}

void ImportTargets::place(Run& run, bool is_complete) {
  std::optional<KnownDevice>& known = target(run.device.id).known;
  if (known && !is_complete) {
    // A host keeps its ids when it gets another CPU, so only a GPU's own runs cannot differ.
    if (is_imported(run.labels) || known->device.kind == DeviceKind::gpu)
      check_same_card(run.device, known->device);
    const std::string host = host_of(run, known->device);
    run.device = described_by_both(run.device, *known);
    if (importing::is_stated(run.device.host) && run.device.host != host)
      run.device.pci_address.reset();
    run.device.host = host;
  }
  if (run.device.model.empty()) run.device.model = kUnknownName;
  if (run.device.host.empty()) run.device.host = kUnknownName;
  if (!is_complete && is_imported(run.labels)) importing::add_percent_of_peak(run);

  if (!known) known = KnownDevice{run.device, std::nullopt, is_imported(run.labels)};
  if (!importing::is_stated(known->device.host)) known->device.host = run.device.host;
  if (!importing::is_stated(known->device.model)) known->device.model = run.device.model;
}

}  // namespace vecbench
