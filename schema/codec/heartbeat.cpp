
#include "schema/codec/input_rules.h"
#include "schema/codec/request_bodies.h"

namespace vecbench {
namespace {

using validation::check_length;
using validation::Path;

constexpr std::size_t kLongestList = 1024;
constexpr std::size_t kLongestText = 4000;

constexpr std::chrono::days kLongestInterval{30};

struct HeartbeatRules {
  static bool ignores(const Json& /*json*/, const auto& /*member*/) { return false; }
  static std::size_t max_items(const auto& /*list*/) { return kLongestList; }

  static void check(const Json& /*json*/, const Path& /*path*/, const auto& /*value*/) {}

  static void check(const Json& json, const Path& path, const Device& device) {
    validation::check_device(json, path, device, DeviceNames::required);
  }

  static void check(const Json& /*json*/, const Path& path, const SkippedRun& skipped) {
    validation::check_time(path / "at", skipped.at);
    check_length(path / "reason", skipped.reason, kLongestText);
  }

  static void check(const Json& json, const Path& path, const RefusedRuns& refused) {
    if (refused.count < 1) throw invalid((path / "count").text(), "must be at least 1.");
    // The time is not checked, since it may be the very thing for which the run is refused.
    validation::require<RefusedRuns>(json, path / "newest_at", R"("2026-03-01T12:00:00Z")");
    check_length(path / "reason", refused.reason, kLongestText);
  }

  static void check(const Json& json, const Path& path, const FaultEvent& event) {
    validation::check_name<FaultEvent>(json, path / "code", event.code, R"("xid")");
    validation::require<FaultEvent>(json, path / "at", R"("2026-03-01T12:00:00Z")");
    validation::check_time(path / "at", event.at);
    if (event.job_id) validation::check_id(path / "job_id", *event.job_id);
  }

  static void check(const Json& json, const Path& path, const JobReport& report) {
    validation::require<JobReport>(json, path / "id", "that of the job");
    validation::check_id(path / "id", report.id);
    if (report.run_id) validation::check_id(path / "run_id", *report.run_id);
    if (report.progress.fraction < 0 || report.progress.fraction > 1)
      throw invalid((path / "progress").text(), "must be from 0 to 1.");
    check_length(path / "step", report.progress.step.value_or(""), kLongestText);
    check_length(path / "waiting_for", report.waiting_for.value_or(""), kLongestText);
    check_length(path / "error", report.error.value_or(JobError()).detail, kLongestText);
  }

  static void check(const Json& json, const Path& path, const DeviceHeartbeat& beat) {
    validation::require<DeviceHeartbeat>(json, path / "device", "that of a run");
    check_length(path / "driver", beat.readings.driver.value_or(""), kLongestNameInRun);
    for (const std::string& name : beat.commands) validation::check_id(path / "commands", name);
  }

  static void check(const Json& json, const Path& path, const Heartbeat& beat) {
    validation::require<Heartbeat>(json, path / "devices", R"([{"device":{"id":...}}])");
    validation::check_time(path / "sent_at", beat.sent_at);
    check_length(path / "problem", beat.problem.value_or(""), kLongestText);
    check_length(path / "version", beat.version.value_or(""), kLongestNameInRun);
    if (beat.interval && (*beat.interval < kShortestHeartbeat || *beat.interval > kLongestInterval))
      throw invalid("interval_s", "must be from 0.1 seconds to 30 days.");
  }
};

}  // namespace

Heartbeat parse_heartbeat(std::string_view body) {
  constexpr std::string_view kAdvice = R"(Send an object like {"interval_s":60,"devices":[...]}.)";
  const Json document = parse_document(body, kAdvice);
  if (!document.is_object()) throw invalid("devices", "is missing. {}", kAdvice);
  Heartbeat beat{.sent_at = now()};
  validation::read(document, Path(), beat, HeartbeatRules());
  return beat;
}

}  // namespace vecbench
