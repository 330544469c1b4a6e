#pragma once

#include <memory_resource>
#include <span>
#include <unordered_map>

#include "server/analysis/node_peers.h"
#include "server/analysis/peers.h"
#include "server/store/selection.h"
#include "server/store/sqlite.h"

// Stores the analysis' state for each series and peer group. Levels and baselines are speeds: see
// server/analysis/speed.h.
namespace vecbench::store {

// The speeds by which a series is compared with its peers.
struct PeerPosition {
  std::int64_t series = 0;
  // The best of its last three runs or, if higher, its level before an open regression.
  double level = 0;
  double typical = 0;                      // The median of those three, for the PeerReference.
  std::optional<double> expected;          // The speed expected of its model.
  std::optional<double> accepted;          // The last level that an operator accepted.
  std::optional<double> open_outlier_pct;  // The change that its open outlier reports.
  std::optional<double> minimum;           // The least speed that `peak_bandwidth` allows.
};

// A series as of its newest eligible run.
struct SeriesState {
  PeerPosition position;
  std::string device_id;
  Timestamp measured_at;
  bool is_health = false;            // Whether that run is of the `health` suite.
  double latest = 0;                 // That run's speed.
  std::optional<double> peak_share;  // Its bandwidth over the device's theoretical peak.
  std::optional<double> noise;       // Of the current level, even during a regression.
  std::optional<double> unconfirmed_change;
  std::optional<std::int64_t> group;
  std::optional<double> baseline;  // The normal level, even during a slowdown.
  std::optional<double> baseline_noise;
  std::optional<std::string> driver;
  bool affects_health = true;
};

std::optional<SeriesState> find_series_state(Connection& db, std::int64_t series);
// Saves all but `accepted` and `open_outlier_pct`. `before` is the state that is stored.
void save_series_state(Connection& db, const SeriesState& state,
                       const std::optional<SeriesState>& before);
void delete_series_state(Connection& db, std::int64_t series);
void set_accepted(Connection& db, std::int64_t series, std::optional<double> level);
void set_outlier(Connection& db, std::int64_t series, std::optional<double> change_pct);

// Records a series' last speed under a driver that the device no longer has.
void save_former_driver(Connection& db, std::int64_t series, const std::string& driver,
                        double speed);
using FormerDrivers =
    std::unordered_multimap<std::int64_t, std::pair<std::string, double>>;  // By series.
FormerDrivers former_drivers(Connection& db, const DeviceIds& devices);

// A peer group's size and reference, as last computed from all of its members.
struct PeerSummary {
  int members = 0;
  int changes = 0;  // How many members' states have changed since.
  std::optional<analysis::PeerReference> reference;
  int part = 0;  // Of a very large group, the part that was read then.
};

// One of `count` parts of a peer group, over which its members are spread as if at random.
struct GroupPart {
  int number = 0;
  int count = 1;
};

// Returns the group's row id, inserting the group if needed.
std::int64_t peer_group_seq(Connection& db, const analysis::PeerGroup& group);
analysis::PeerGroup peer_group_at(Connection& db, std::int64_t group);
PeerSummary peer_summary_of(Connection& db, std::int64_t group);
void save_peer_summary(Connection& db, std::int64_t group, const PeerSummary& summary);
int count_members(Connection& db, std::int64_t group);
std::vector<PeerPosition> positions_in(Connection& db, std::int64_t group, GroupPart part = {});
// Returns the same members, with what a comparison within their nodes needs.
std::vector<analysis::NodePeer> node_peers_in(Connection& db, std::int64_t group);

// Returns the device's series that were last measured at or after that time.
std::vector<std::int64_t> series_measured_since(Connection& db, const std::string& device_id,
                                                Timestamp since);

// Returns the devices that have a series with an unconfirmed change. One may be named twice.
std::vector<std::string> devices_with_unconfirmed_changes(Connection& db, const DeviceIds& devices);
// Returns for each device a time, no later than `until`, at which a series that affects its health
// was last measured. It is the newest such time, or any that is after `recent`.
std::unordered_map<std::string, Timestamp> recent_measurement_times(
    Connection& db, const std::vector<std::string>& devices, Timestamp recent, Timestamp until);

// The fields of a SeriesState that fleet-wide views need.
struct LatestPoint {
  std::int64_t series = 0;
  Timestamp measured_at;
  double latest = 0;
  bool is_health = false;
  std::optional<double> peak_share;
  std::optional<double> unconfirmed_change;
  std::optional<std::int64_t> group;
  std::optional<std::string> driver;
  bool affects_health = true;
};

// Loads the latest point of every series of the given devices. Each fleet view reads them all, so
// they share one memory arena.
class LatestPoints {
 public:
  using ByDevice = std::pmr::unordered_map<std::string_view, std::pmr::vector<LatestPoint>>;

  void load(Connection& db, const DeviceIds& devices);

  [[nodiscard]] std::span<const LatestPoint> of(std::string_view device_id) const;
  [[nodiscard]] const ByDevice& by_device() const { return by_device_; }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  ByDevice by_device_{&memory_};  // The keys' characters are in the arena too.
};

}  // namespace vecbench::store
