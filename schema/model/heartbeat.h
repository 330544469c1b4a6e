#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/model/device.h"
#include "schema/model/finding.h"
#include "schema/model/job.h"

// A heartbeat is a node's regular report to its hub: which devices it has, and their readings.
namespace vecbench {

inline constexpr Seconds kShortestHeartbeat{0.1};

// A device's runs that its node holds and cannot deliver, as the hub or a proxy rejects them.
struct RefusedRuns {
  int count = 0;
  Timestamp newest_at;       // When the newest of them started.
  std::string reason;        // The answer to that one.
  bool shows_fault = false;  // Whether one of them shows a fault that is still open on the node.
};

// One device's part of a heartbeat.
struct DeviceHeartbeat {
  Device device;
  bool present = true;  // False if the device is gone, and is listed only for its faults.
  IdleReadings readings;
  // Faults that no run shows. The node repeats them while they are open, and the hub ignores
  // repeats.
  std::vector<FaultEvent> faults;
  std::optional<RefusedRuns> refused_runs;
  std::vector<std::string> commands;  // The configured commands that it can run.
};

// What a node says about a job that its hub gave it.
struct JobReport {
  std::string id;
  JobState state = JobState::queued;
  Progress progress;
  std::optional<std::string> waiting_for;
  std::optional<JobError> error;
  std::optional<std::string> run_id;
};

struct Heartbeat {
  Timestamp sent_at;
  std::optional<std::string> host;
  std::optional<Seconds> interval;  // Until the next one. A one-off command sends none.
  bool ephemeral = false;           // The node is temporary: retire its devices when it is gone.
  bool leaving = false;             // Set in an ephemeral node's last heartbeat.
  Labels labels;
  std::optional<std::string> problem;  // Why the node's GPUs are not among the devices.
  std::vector<DeviceHeartbeat> devices;
  std::optional<std::string> version;  // The node's version of vecbench.
  bool stopping = false;               // Set in the last heartbeat of a service that stops cleanly.
  bool accepts_jobs = false;
  std::vector<JobReport> jobs;
  std::vector<std::string> delivered_runs;  // Ids of runs that the node believes the hub to have.
};

// Tells a node that a person at the hub has cleared a device's faults of one kind, up to a time.
struct ClearedFaults {
  FindingKind kind = FindingKind::device_fault;
  Timestamp through;
};

// What the hub answers about one device.
struct DeviceVerdict {
  std::string id;
  DeviceHealth verdict;
  std::vector<ClearedFaults> cleared;
};

// A job that a hub wants a node to run.
struct AssignedJob {
  std::string id;
  std::string device_id;
  JobRequest request;
  Seconds expires_in{};  // It is no time of day, since the two clocks may differ.
};

struct HeartbeatReply {
  int received = -1;  // The number of devices.
  std::vector<DeviceVerdict> verdicts;
  std::vector<AssignedJob> jobs;
  std::vector<std::string> cancelled_jobs;  // Ids of reported jobs that the node must give up.
  std::vector<std::string> missing_runs;    // Those of `delivered_runs` that the hub lacks.
  std::string instance;                     // New each time that the hub starts.
};

}  // namespace vecbench
