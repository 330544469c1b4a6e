#pragma once

#include "schema/model/known_device.h"
#include "server/store/sqlite.h"

// Looks devices up by what another tool's file can say of them.
namespace vecbench::store {

std::optional<KnownDevice> known_device(Connection& db, const std::string& id);

// Returns the devices of every host that this name may stand for, with or without a domain.
std::vector<KnownDevice> known_devices_on(Connection& db, const std::string& host);

// Serials have no index, so this reads every device once.
std::vector<KnownDevice> known_devices_with_serials(Connection& db,
                                                    const std::vector<std::string>& serials);

// The hosts of a device's last run up to a time, and of its first run after that.
struct HostsAround {
  std::optional<std::string> before;
  std::optional<std::string> after;
};
HostsAround hosts_around(Connection& db, const std::string& device_id, Timestamp time);

}  // namespace vecbench::store
