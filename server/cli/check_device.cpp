#include "server/cli/check_device.h"

#include <fmt/core.h>

#include <thread>

#include "server/analysis/degradation_rules.h"
#include "server/analysis/expected.h"
#include "server/cli/job_runs.h"
#include "server/cli/unit_results.h"
#include "server/service/background/scheduler.h"

namespace vecbench::cli {
namespace {

constexpr Seconds kPoll{0.05};
constexpr Seconds kLongestWaitForOtherGpus{10};

Reason out_of_time() { return {"deadline", "It was not measured before the deadline."}; }

Reason remark(std::string code, std::string text, HealthStatus health = HealthStatus::healthy) {
  return {.code = std::move(code), .text = std::move(text), .health = health};
}

// Returns why the job gave no valid measurement of the device, or nothing if it gave one.
std::optional<Reason> why_unmeasured(const Job& job) {
  // A configured command has a timeout of its own, and its error says what it last printed.
  if (!is_finished(job.state) ||
      (job.request.suite && job.error && job.error->code == ErrorCode::timeout))
    return out_of_time();
  if (job.error) return Reason{std::string(name_of(job.error->code)), job.error->detail};
  if (job.run && job.run->contended != true) return std::nullopt;
  return Reason{"contended", "Another process was using the GPU."};
}

// Says how the compute units did. An open finding already names the SMs at fault, so they are
// named here only if there is none, as after a person has accepted it.
std::vector<Reason> unit_remarks(const Run& run, const DeviceHealth& health) {
  const std::vector<Measurement> units = units_of(run);
  std::vector<std::string> sentences = {describe_passed_units(units, run.device)};
  if (sentences.front().empty()) return {};
  const bool has_finding = std::ranges::any_of(health.reasons, [](const Reason& reason) {
    return reason.code == name_of(FindingKind::degraded) ||
           reason.code == name_of(FindingKind::wrong_result);
  });
  if (!has_finding)
    std::ranges::move(describe_sm_problems(units, run.device), std::back_inserter(sentences));
  std::vector<Reason> remarks = {remark("units", join(sentences, " "))};
  for (const std::string& text : left_out_notes(units))
    remarks.push_back(remark(kLeftOutNote, text));
  return remarks;
}

// Reports a soak, a scan or a command under its own name. If a finding already tells what the run
// showed, that reason takes the code, so that nothing is said twice.
void add_suite_reason(const Run& run, std::vector<Reason>& reasons) {
  const std::string code = run.suite.value_or(run.command.value_or(""));
  bool is_told = false;
  for (Reason& reason : reasons) {
    if (!reason.finding_id || !analysis::is_reason_about(reason, run)) continue;
    reason.code = code;
    is_told = true;
  }
  if (!is_told) reasons.push_back(remark(code, run.summary.value_or(Summary()).text));
}

bool is_lack_of_runs(const Reason& reason) {
  return reason.code == "not_measured" || reason.code == "stale";
}

class DeviceCheck {
 public:
  DeviceCheck(const CheckContext& check, const DeviceRecord& record)
      : check_(check),
        device_(record.device),
        health_(record.verdict),
        commands_(record.commands) {}

  void run() {
    if (has_passed_recently()) {
      end_first_run();
      return;
    }
    std::ranges::copy_if(check_.plan.also, std::back_inserter(pending_),
                         [&](const std::string& name) { return can_run(name); });
    if (device_.kind == DeviceKind::node) {
      check_next_suite();
    } else {
      check_health();
    }
    while (!pending_.empty() && !unmeasured_ && !check_.must_stop) check_next_suite();
  }

  void note_missing() {
    unmeasured_ = {"missing", "It is missing."};
    is_present_ = false;
    judge();
  }

  // Writes the verdict so far to the results. History alone can fail a device, but never pass it.
  void publish() const {
    CheckedDevice entry{device_.id, device_.model, health_.health, health_.reasons};
    // A node is judged by its commands alone, whose figures need not count toward health.
    if (device_.kind == DeviceKind::node && std::ranges::all_of(entry.reasons, is_lack_of_runs)) {
      entry.health = HealthStatus::healthy;
      entry.reasons.clear();
    }
    if (unmeasured_) {
      std::erase_if(entry.reasons, [](const Reason& each) { return !each.finding_id; });
      if (unmeasured_->code != "wrong_result" || entry.reasons.empty())
        entry.reasons.insert(entry.reasons.begin(), *unmeasured_);
    }
    if (health_run_)
      std::ranges::move(unit_remarks(*health_run_, health_), std::back_inserter(entry.reasons));
    entry.reasons.insert(entry.reasons.end(), remarks_.begin(), remarks_.end());
    for (const Run& run : other_runs_) add_suite_reason(run, entry.reasons);
    if (!pending_.empty())
      entry.reasons.push_back(
          {"not_tested", "It has not been through " + join(pending_, " and ") + "."});
    if (undelivered_) entry.reasons.push_back(*undelivered_);
    if (undelivered_) entry.health = std::max(entry.health, undelivered_->health);
    if (unmeasured_ || !pending_.empty())
      entry.health = std::max(entry.health, HealthStatus::unknown);
    if (measurement_) {
      entry.gb_per_s = measurement_->value;
      entry.percent_of_peak = measurement_->percent_of_peak;
    }
    entry.run_ids = run_ids_;
    entry.judged_by_hub = judged_by_hub_;
    check_.results.set(entry, coverage_);
  }

 private:
  [[nodiscard]] bool can_run(const std::string& name) const {
    if (!is_extra_suite(name)) return std::ranges::count(commands_, name) > 0;
    return device_.kind == DeviceKind::gpu || (device_.kind == DeviceKind::cpu && name != "scan");
  }

  // Returns the device's last complete `health` run, if that is recent enough.
  [[nodiscard]] std::optional<Run> recent_run(Seconds within) const {
    const http::Pairs query = {{"device", device_.id},
                               {"since", format_time(time_from_now(-within))},
                               {"until", format_time(now())},
                               {"limit", "20"}};
    for (const Run& run : check_.client.get<Page<Run>>("/api/v1/runs", query).items) {
      if (is_complete_health_run(run)) return run;
    }
    return std::nullopt;
  }

  bool has_passed_recently() {
    const auto passed =
        check_.plan.unless_passed ? recent_run(*check_.plan.unless_passed) : std::nullopt;
    if (!passed) return false;
    if (check_.reporter != nullptr) judge();
    if (health_.health != HealthStatus::healthy) return false;
    unmeasured_.reset();
    coverage_ = coverage_of(*passed);
    remarks_.push_back(
        remark("passed_recently", fmt::format("It was left alone, having passed at {}.",
                                              format_time_to_second(passed->started_at))));
    publish();
    return true;
  }

  Job run_suite(const std::string& suite) {
    const bool is_command = std::ranges::count(commands_, suite) > 0;
    JobRequest request = yielding_job(device_.id, kCheckTrigger, is_command ? suite : "");
    if (!is_command) request.suite = suite;
    request.labels.insert(check_.plan.labels.begin(), check_.plan.labels.end());
    if (suite == "soak") request.duration = check_.plan.soak;
    // The timeout ends the job even if this process cannot cancel it.
    request.timeout =
        std::clamp<Seconds>(check_.deadline - Clock::now(), kShortestTimeout, kLongestTimeout);
    Job job = check_.client.submit(request);
    while (!is_finished(job.state) && !check_.must_stop) job = check_.client.await(job.id, kPoll);
    if (!is_finished(job.state)) check_.client.cancel(job.id);
    for (Run& run : runs_of_job(check_.client, job)) {
      run_ids_.push_back(run.id);
      unsent_.push_back(std::move(run));
    }
    return job;
  }

  void end_first_run() const {
    if (device_.kind == DeviceKind::gpu) --check_.gpus_in_first_run;
  }

  // A node's cards are each other's peers, so the card that finishes first is judged again once the
  // others have a figure. The wait is short, since one of them may hang.
  void judge_beside_other_gpus() {
    if (device_.kind != DeviceKind::gpu || check_.gpus < 2 || unmeasured_ || undelivered_) return;
    const auto until = deadline_in(
        std::min<Seconds>(kLongestWaitForOtherGpus, (check_.deadline - Clock::now()) / 2));
    while (check_.gpus_in_first_run > 0 && Clock::now() < until && !check_.must_stop)
      std::this_thread::sleep_for(kPoll);
    if (!check_.must_stop) judge();
  }

  void check_health() {
    for (int confirming = 0;; ++confirming) {
      const auto began = Clock::now();
      const Job job = run_suite(kHealthSuite);
      const std::optional<Reason> unmeasured = why_unmeasured(job);
      // If a confirming run fails, the result of the earlier runs stands.
      if (!unmeasured || confirming == 0) unmeasured_ = unmeasured;
      // A wrong result does not stop the suite, so the other units have still been tested.
      if (job.run && (!unmeasured || unmeasured->code == "wrong_result")) {
        health_run_ = job.run;
        coverage_ = coverage_of(*job.run);
      }
      if (job.run && !unmeasured) {
        measurement_ = job.run->measurements.front();  // The suite begins with the add.
        remarks_.clear();
        if (const auto words = analysis::describe_against_expected(*job.run, check_.plan.policy))
          remarks_.push_back(remark("expected", *words));
      }
      judge();
      const auto took = Clock::now() - began;
      if (confirming == 0) {
        end_first_run();
        judge_beside_other_gpus();
      }

      const auto next = next_confirming_run(health_, confirming);
      if (unmeasured || !next || *next + took > check_.deadline) return;
      while (Clock::now() < *next && !check_.must_stop) std::this_thread::sleep_for(kPoll);
      if (check_.must_stop) return;
    }
  }

  void check_next_suite() {
    const Job job = run_suite(pending_.front());
    unmeasured_ = why_unmeasured(job);
    if (job.run && !unmeasured_) other_runs_.push_back(*job.run);
    if (!unmeasured_ || unmeasured_->code == "wrong_result") pending_.erase(pending_.begin());
    judge();
  }

  // Updates the verdict. A hub's is preferred, since it knows the device's history and peers, and
  // the operators' decisions.
  void judge() {
    const DeviceRecord record = check_.client.device(device_.id);
    device_ = record.device;
    // Once the hub has given a verdict, the local one replaces it only if it is `failing`.
    if (judged_by_hub_ != true || record.verdict.health == HealthStatus::failing)
      health_ = record.verdict;
    if (check_.reporter == nullptr) {
      publish();
      return;
    }
    HubReporter& reporter = *check_.reporter;
    const auto fall_back = [&](const std::string& cause) {
      undelivered_ =
          remark("undelivered", reporter.undelivered(cause),
                 reporter.is_ephemeral() ? HealthStatus::unknown : HealthStatus::healthy);
      judged_by_hub_ = judged_by_hub_.value_or(false);
      publish();
    };
    fall_back("It gave no answer before the deadline.");
    try {
      health_ =
          reporter.report({.device = device_, .present = is_present_}, unsent_, check_.deadline);
    } catch (const Problem& problem) {
      fall_back(problem.what());
      return;
    }
    unsent_.clear();
    undelivered_.reset();
    judged_by_hub_ = true;
    publish();
  }

  const CheckContext& check_;
  Device device_;
  bool is_present_ = true;
  DeviceHealth health_;
  std::vector<std::string> commands_;
  std::optional<Reason> unmeasured_ = out_of_time();
  std::vector<std::string> pending_;
  std::vector<Reason> remarks_;
  std::optional<Measurement> measurement_;
  std::optional<Run> health_run_;
  std::vector<Run> other_runs_;  // Those of the suites after `health`.
  UnitCoverage coverage_;
  std::vector<std::string> run_ids_;

  std::vector<Run> unsent_;
  std::optional<Reason> undelivered_;
  std::optional<bool> judged_by_hub_;
};

}  // namespace

void add_unmeasured_device(const CheckContext& check, const DeviceRecord& record) {
  DeviceCheck(check, record).publish();
}

void check_device(const CheckContext& check, const DeviceRecord& record) {
  DeviceCheck(check, record).run();
}

void check_missing_device(const CheckContext& check, const DeviceRecord& record) {
  DeviceCheck(check, record).note_missing();
}

}  // namespace vecbench::cli
