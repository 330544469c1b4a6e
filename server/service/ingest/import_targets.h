#pragma once

#include <map>

#include "server/import/import.h"
#include "server/store/database.h"
#include "server/store/known_devices.h"

// Connects an import with the devices that are already stored.
namespace vecbench {

// Each lookup is a short read of its own, so parsing a file holds no connection.
class StoredDevices final : public KnownDevices {
 public:
  explicit StoredDevices(store::Database& database) : database_(database) {}

  std::optional<KnownDevice> with_id(const std::string& id) override;
  std::vector<KnownDevice> on_host(const std::string& host) override;
  std::vector<KnownDevice> with_serials(const std::vector<std::string>& serials) override;

 private:
  store::Database& database_;
};

// The devices that one file's runs go to, as they will be once its earlier runs are stored.
class ImportTargets {
 public:
  // Unless `may_read` is set, a refusal does not say what is stored.
  ImportTargets(store::Connection& db, bool may_read) : db_(db), may_read_(may_read) {}

  // Whether the device is not stored yet.
  bool is_new(const std::string& id);

  // Gives the run what is known of its device, in the known spelling. Throws a Problem if the file
  // is of another card or host. A complete run of our own is left as it is.
  void place(Run& run, bool is_complete);

  // A run's id does not cover its host, so this throws a Problem if a duplicate names a wrong one.
  void check_duplicate(const Run& run, const Run& stored);

 private:
  struct Target {
    std::optional<KnownDevice> known;
    bool is_new = false;
    std::map<Timestamp, store::HostsAround> hosts;  // A cache.
  };

  Target& target(const std::string& id);
  void check_same_card(const Device& stated, const Device& known) const;
  std::string host_of(const Run& run, const Device& known);
  [[nodiscard]] std::string stored_name(const std::string& name, const char* instead) const;

  store::Connection& db_;
  bool may_read_;
  std::map<std::string, Target> targets_;
};

}  // namespace vecbench
