#include "server/analysis/retest.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/model/tool_verdict.h"
#include "schema/util/text.h"
#include "server/analysis/faults.h"
#include "server/analysis/units.h"

namespace vecbench::analysis {
namespace {

constexpr std::size_t kMostNeedsOfRun = 64;
// A smaller difference is the heartbeat's time on its way, and not an error of the clock.
constexpr Seconds kHeartbeatTransit{2};

constexpr auto kBenchmarksOfHealth =
    std::to_array<std::string_view>({"", "add", "h2d", "d2h", "fma", "mma"});

template <class T>
void append_once(std::vector<T>& items, T item) {
  if (std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

bool meets_need(const Measurement& m, const RetestNeed& need) {
  if (m.device_id || (!m.value && !m.has_note(kPassOnlyNote))) return false;
  if (need.benchmark.empty()) return m.value && m.traits.affects_health;
  // A measurement that did not check its result says nothing about a wrong one.
  const bool is_checked = m.verified == true || m.sms.has_value();
  return is_checked && m.key.benchmark == need.benchmark &&
         (need.dtype.empty() || m.key.dtype == need.dtype) &&
         (m.sms ? m.sms->tested : 0) >= need.sms;
}

JobRequest job_for_need(const RetestNeed& need) {
  if (!need.command.empty()) return {.benchmark = std::vector{need.command}};
  if (!need.suite.empty()) return {.suite = need.suite};
  if (std::ranges::count(kBenchmarksOfHealth, need.benchmark) > 0) return {.suite = kHealthSuite};
  if (need.benchmark == "scan" || need.benchmark == "soak") return {.suite = need.benchmark};
  JobRequest job{.benchmark = std::vector{need.benchmark}};
  if (!need.dtype.empty()) job.dtype = std::vector{need.dtype};
  return job;
}

std::string flags_of_job(const JobRequest& job) {
  std::string flags;
  if (job.suite) flags += " --suite " + *job.suite;
  if (job.benchmark) flags += " --benchmark " + join(*job.benchmark, ",");
  if (job.dtype) flags += " --dtype " + join(*job.dtype, ",");
  return flags;
}

std::string name_of_need(const RetestNeed& need) {
  if (!need.command.empty()) return need.command;
  if (!need.suite.empty()) return "the suite " + need.suite;
  return need.dtype.empty() ? need.benchmark : need.benchmark + " " + need.dtype;
}

// These names come from posted runs, and go into a command that a person may paste.
bool is_plain_name(std::string_view name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace

std::vector<RetestNeed> retest_needs(FindingKind kind, const Run& failed) {
  std::vector<RetestNeed> needs;
  if (kind == FindingKind::wrong_result) {
    for (const Measurement& m : failed.measurements) {
      if (m.device_id || !m.is_wrong() || needs.size() == kMostNeedsOfRun) continue;
      // Each precision has its own unit, while memory holds all types alike.
      const std::string dtype = is_compute_unit(m.key) ? m.key.dtype : "";
      const bool is_ours =
          (!m.key.tool || m.key.is_ours()) && is_plain_name(m.key.benchmark + dtype);
      append_once(needs, {"", m.key.benchmark, dtype, m.sms ? m.sms->tested : 0, is_ours});
    }
  } else if (failed.suite && failed.error && fault_in(*failed.error)) {
    needs.push_back({.suite = *failed.suite, .is_ours = is_plain_name(*failed.suite)});
  }
  if (needs.empty()) needs.emplace_back();
  // What the driver reported during a command is tested again as after any other job.
  const bool is_from_sensors = kind == FindingKind::device_fault &&
                               failed.device.kind == DeviceKind::gpu &&
                               !(failed.error && fault_in(*failed.error));
  if (!failed.command || is_from_sensors) return needs;
  for (RetestNeed& need : needs) {
    need.suite.clear();
    need.is_ours = true;
    need.command = *failed.command;
  }
  return needs;
}

bool passes_retest(const Run& run, const RetestNeed& need) {
  const auto is_in_doubt = [](const Measurement& m) {
    return m.contended == true || m.has_note(kNoPassNote);
  };
  // If only the command's name is known, no other benchmark can stand in for it.
  const auto is_enough = [&](const Measurement& m) {
    if (!need.command.empty() && run.command == need.command) return true;
    return (need.command.empty() || !need.benchmark.empty()) && meets_need(m, need);
  };
  return !run.error && run.contended != true && (need.suite.empty() || run.suite == need.suite) &&
         std::ranges::none_of(run.measurements, is_in_doubt) &&
         std::ranges::any_of(run.measurements, is_enough) && faults_in(run).empty();
}

Seconds node_clock_lead(const LastHeartbeat& last) {
  const Seconds lead = last.sent_at.value_or(last.received_at) - last.received_at;
  return lead < Seconds::zero() && lead > -kHeartbeatTransit ? Seconds::zero() : lead;
}

std::vector<JobRequest> retest_jobs(std::span<const RetestNeed> needs) {
  std::vector<JobRequest> jobs;
  for (const RetestNeed& need : needs) {
    if (need.is_ours) append_once(jobs, job_for_need(need));
  }
  return jobs;
}

std::string retest_advice(const std::string& device_id, std::span<const RetestNeed> needs) {
  std::vector<std::string> commands;
  for (const JobRequest& job : retest_jobs(needs))
    commands.push_back(fmt::format("`vecbench run --device {}{}`", device_id, flags_of_job(job)));
  std::vector<std::string> others;
  for (const RetestNeed& need : needs) {
    if (!need.is_ours) append_once(others, quote(name_of_need(need)));
  }
  std::vector<std::string> sentences;
  if (!commands.empty()) {
    sentences.push_back(
        fmt::format("Run {} on its node, or with --server at a hub whose jobs the node accepts.",
                    name_some(commands)));
  }
  if (!others.empty())
    sentences.push_back(fmt::format("Post a new, verified run of {}.", name_some(others)));
  return join(sentences, " ");
}

Reason retest_reason(const std::string& device_id, std::span<const RetestNeed> needs) {
  std::vector<std::string> names;
  for (const RetestNeed& need : needs) {
    if (const std::string name = name_of_need(need); !name.empty())
      append_once(names, printable(name));
  }
  return {.code = kRetestCode,
          .text = fmt::format("A finding was resolved, but no run{} has passed since.",
                              names.empty() ? "" : " of " + name_some(names)),
          .action = Action::retest,
          .advice = retest_advice(device_id, needs)};
}

}  // namespace vecbench::analysis
