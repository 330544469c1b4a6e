#pragma once

#include "schema/model/fleet.h"
#include "schema/model/replies.h"
#include "server/analysis/description.h"
#include "server/store/paging.h"
#include "server/store/run_contents.h"
#include "server/store/selection.h"
#include "server/store/sqlite.h"

// Stores the latest description of every device ever seen. Returned records have `local` unset.
namespace vecbench::store {

// The `described_by` of a device that only other tools' runs have described. No run has this id.
inline constexpr const char* kDescribedByImports = "(imports)";

// Inserts the device, unless it is already stored.
void insert_new_device(Connection& db, const Device& device);

// What one run or heartbeat says about a device.
struct DeviceReport {
  const Device& device;
  const Labels& labels;
  const std::optional<std::string>& driver;
  Timestamp at;
  std::optional<std::string> run_id;
  bool has_all_labels = false;  // If false, the labels are merged with the stored ones.
  std::optional<std::string> platform;
};

struct DeviceUpdate {
  std::int64_t seq = 0;
  bool has_moved = false;  // Whether its host changed.
  std::optional<Timestamp> retired_at;
  bool is_better_known = false;  // Whether the report added hardware that was not known.
  bool has_other_peak = false;   // Whether its stored figures must be checked again.
};

// Merges the report into what is known: each field comes from the newest report that gives it. A
// heartbeat knows less than a run, so it only fills gaps, unless the device has moved.
// Another tool's imported run changes nothing that the device has reported itself.
DeviceUpdate update_device(Connection& db, const DeviceReport& report);

// Returns what is known of a stored device.
analysis::Description description_of(Connection& db, const std::string& id);

// Retires the device, or returns it to service if `at` is nullopt.
void set_retired_at(Connection& db, const std::string& id, std::optional<Timestamp> at,
                    const std::optional<std::string>& comment);
bool is_retired(Connection& db, const std::string& id);
// A retired device is still in service until this time, because its node has reported it.
void set_in_service_until(Connection& db, const std::string& id, std::optional<Timestamp> until);
int count_retired_in_service(Connection& db, const Selection& selection);

// Returns the host's devices that have had a job or a heartbeat in this database.
std::vector<DeviceRecord> devices_watched_on(Connection& db, const std::string& host);

struct DeviceFilter {
  Selection selection;
  std::optional<bool> retired = false;  // Nullopt matches both kinds.
  std::optional<std::string> driver;
  ContentFilter content;  // The device must have had such a run.
  DeviceSeqs seqs;
};

int count_devices(Connection& db, const DeviceFilter& filter);
std::vector<GroupCount> count_devices(Connection& db, const DeviceFilter& filter,
                                      const GroupBy& by);

std::optional<DeviceRecord> find_device(Connection& db, const std::string& id);
Page<DeviceRecord> list_devices(Connection& db, const DeviceFilter& filter,
                                const PageRequest& page);

// Returns the ids of the first few devices that a short id can stand for.
std::vector<std::string> devices_with_short_id(Connection& db, const std::string& name);

enum class WithLabels : std::uint8_t { no, yes };
// Returns the row id of every match, newest first.
std::vector<std::int64_t> device_seqs(Connection& db, const DeviceFilter& filter);
std::vector<std::int64_t> seqs_of_devices(Connection& db, const std::vector<std::string>& ids);
// Returns a short entry, without health, for each of those devices. It is far faster than
// list_devices().
std::vector<DeviceListing> list_roster(Connection& db, std::span<const std::int64_t> seqs,
                                       WithLabels with_labels);

}  // namespace vecbench::store
