#include "server/store/known_devices.h"

#include "schema/codec/json.h"
#include "server/store/devices.h"
#include "server/store/epochs.h"

namespace vecbench::store {
namespace {

constexpr const char* kSelectKnown = "SELECT document, retired_at, described_by FROM devices";
// No host has as many devices, but a name like "node" may be the start of every host's.
constexpr int kMostKnownListed = 2000;

KnownDevice read_known(const Rows& row) {
  KnownDevice known{.device = from_json<Device>(row.text(0)),
                    .is_only_imported = row.text(2) == kDescribedByImports};
  row.read(1, known.retired_at);
  return known;
}

Sql select_hosts_of_runs(const std::string& device_id) {
  return Sql(
      "SELECT host FROM runs CROSS JOIN origins ON origins.seq = origin_seq "
      "WHERE device_seq = (SELECT seq FROM devices WHERE id = ?) AND +host != ?",
      device_id, kUnknownName);
}

}  // namespace

std::optional<KnownDevice> known_device(Connection& db, const std::string& id) {
  return db.first(Sql(kSelectKnown).add("WHERE id = ?", id), read_known);
}

std::vector<KnownDevice> known_devices_on(Connection& db, const std::string& host) {
  std::vector<std::string> shorter = {host};
  for (auto dot = host.find('.'); dot != std::string::npos; dot = host.find('.', dot + 1))
    shorter.push_back(host.substr(0, dot));
  std::vector<KnownDevice> devices =
      db.all(Sql(kSelectKnown).add_list("WHERE host IN", shorter).add("LIMIT ?", kMostKnownListed),
             read_known);
  // A slash is the character after a point.
  Sql longer(kSelectKnown);
  longer.add("WHERE host >= ? AND host < ? LIMIT ?", host + ".", host + "/", kMostKnownListed);
  std::ranges::move(db.all(longer, read_known), std::back_inserter(devices));
  return devices;
}

std::vector<KnownDevice> known_devices_with_serials(Connection& db,
                                                    const std::vector<std::string>& serials) {
  return db.all(Sql(kSelectKnown).add_list("WHERE document ->> 'serial' IN", serials), read_known);
}

HostsAround hosts_around(Connection& db, const std::string& device_id, Timestamp time) {
  Sql before = select_hosts_of_runs(device_id);
  add_epochs(before, "runs", std::nullopt, time)
      .add("AND started_at <= ? ORDER BY epoch DESC, started_at DESC LIMIT 1", time);
  Sql after = select_hosts_of_runs(device_id);
  add_epochs(after, "runs", time)
      .add("AND started_at > ? ORDER BY epoch, started_at LIMIT 1", time);
  const auto host = [](const Rows& row) { return std::string(row.text(0)); };
  return {db.first(before, host), db.first(after, host)};
}

}  // namespace vecbench::store
