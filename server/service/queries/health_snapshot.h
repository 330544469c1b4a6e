#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "server/analysis/health.h"
#include "server/store/series_states.h"

namespace vecbench {

// Tells whether so many devices share a finding that it points to a common cause. It keeps
// what it has read, so it is valid for one transaction.
class SharedFindings {
 public:
  SharedFindings(store::Connection& db, const analysis::Policy& policy);
  ~SharedFindings();

  bool is_shared(const analysis::OpenFinding& finding);

 private:
  class Slowdowns;
  class Readings;

  // Whether the finding's incident is being accepted, or that is being undone. The few devices
  // that are then open must not fail for being few.
  bool is_partly_accepted(const analysis::OpenFinding& finding);

  store::Connection& db_;
  std::unique_ptr<Slowdowns> slowdowns_;
  std::unique_ptr<Readings> readings_;
  std::unordered_map<std::string, bool> partly_accepted_;  // By incident.
};

// Without figures, a snapshot reads no series of most devices. Their health and its reasons
// are the same, but they have no latest points, and `measured_at` may be older than it is.
enum class WithFigures : std::uint8_t { no, yes };

// Reads the open findings and latest points of some devices, or of all if `devices` is absent, and
// gives each device's health as of that moment.
class HealthSnapshot {
 public:
  // Snapshots within one transaction may pass the same `shared`, so that it reads only once.
  HealthSnapshot(store::Connection& db, const analysis::Policy& policy,
                 const store::DeviceIds& devices, SharedFindings* shared = nullptr,
                 WithFigures with_figures = WithFigures::yes);

  [[nodiscard]] DeviceHealth of(const std::string& device_id) const;

  [[nodiscard]] std::span<const store::LatestPoint> latest_points_of(
      const std::string& device_id) const {
    return latest_points_.of(device_id);
  }
  // Returns the device's open and acknowledged findings, even those that do not affect its health.
  [[nodiscard]] std::span<const analysis::OpenFinding> findings_of(
      const std::string& device_id) const;

  // Returns how many of the device's runs its node cannot deliver.
  [[nodiscard]] int refused_runs_of(const std::string& device_id) const;

  // Whether the series has an open slowdown.
  [[nodiscard]] bool is_slow(std::int64_t series) const { return slow_series_.contains(series); }

 private:
  void load_only_needed_points(store::Connection& db, const std::vector<std::string>& devices);

  const analysis::Policy& policy_;
  Timestamp now_ = now();
  store::LatestPoints latest_points_;
  std::unordered_map<std::string, Timestamp> recent_times_;  // By device, if without figures.
  std::unordered_map<std::string, analysis::HealthEvidence> evidence_;
  // These findings are closed, but still decide health.
  std::unordered_map<std::string, std::vector<analysis::OpenFinding>> closed_by_retiring_;
  std::unordered_set<std::int64_t> slow_series_;
};

}  // namespace vecbench
