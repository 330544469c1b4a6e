#pragma once

#include <map>

#include "server/import/tool_output.h"

namespace vecbench::importing {

// Finds the known device that a file describes without an id. It remembers its lookups.
class DeviceFinder {
 public:
  // `known` may be null, and then no device is known.
  DeviceFinder(KnownDevices* known, const std::vector<ToolOutput>& outputs);

  struct Found {
    std::string id;  // It is empty if no device was found, and `why_not` is then a phrase.
    MatchedBy matched_by = MatchedBy::id;
    std::string why_not;
  };
  // `is_alone` says that the draft is of the only GPU in its tool's output.
  Found find_gpu(const DraftRun& draft, bool is_alone);

  // Returns the host's node device, which is new if it has none. Throws a Problem if the name
  // fits several known hosts.
  Device node_of(const std::string& host);

  // Returns the host as its known devices spell it.
  std::string spelling_of(const std::string& host);

  bool is_known_host(const std::string& host) { return !host_named(host).devices.empty(); }

  const std::optional<KnownDevice>& with_id(const std::string& id);

 private:
  struct Host {
    std::vector<KnownDevice> devices;
    bool is_ambiguous = false;  // If so, it has no devices.
  };

  const Host& host_named(const std::string& name);
  const std::vector<KnownDevice>& with_serial(const std::string& serial);

  KnownDevices* known_;
  std::vector<std::string> unread_serials_;
  std::map<std::string, std::vector<KnownDevice>> by_serial_;
  std::map<std::string, Host> by_host_;
  std::map<std::string, std::optional<KnownDevice>> by_id_;
};

}  // namespace vecbench::importing
