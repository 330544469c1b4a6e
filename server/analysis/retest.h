#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/model/device.h"
#include "schema/model/finding.h"
#include "schema/model/request.h"
#include "schema/model/run.h"
#include "schema/model/verdicts.h"

// The rules of a re-test: which runs a device must pass after a finding was resolved with `retest`.
namespace vecbench::analysis {

inline constexpr const char* kRetestCode = "retest";

// What one run must test. An empty text matches anything.
struct RetestNeed {
  std::string suite;
  std::string benchmark;
  std::string dtype;
  int sms = 0;          // The fewest SMs, so that the one at fault is among them.
  bool is_ours = true;  // False if only another tool can run it.
  std::string command;  // The configured command that failed, any clean run of which passes.

  bool operator==(const RetestNeed&) const = default;
};

// Returns what has to pass again after this run showed a fault of that kind.
std::vector<RetestNeed> retest_needs(FindingKind kind, const Run& failed);

// Whether the run went well and undisturbed, and tested what is needed. Exclusion is left to the
// caller, since it may change later.
bool passes_retest(const Run& run, const RetestNeed& need);

// Returns how far a node's clock is ahead of ours, by the last heartbeat of one of its devices.
Seconds node_clock_lead(const LastHeartbeat& last);

// Returns the jobs that would meet the needs, as far as vecbench can. They name no device.
std::vector<JobRequest> retest_jobs(std::span<const RetestNeed> needs);

// Says how to run the re-test.
std::string retest_advice(const std::string& device_id, std::span<const RetestNeed> needs);

// Returns the health reason of a device whose re-test is still to come.
Reason retest_reason(const std::string& device_id, std::span<const RetestNeed> needs);

}  // namespace vecbench::analysis
