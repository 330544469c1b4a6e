#include "server/service/jobs/command_outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/suites/suite.h"
#include "schema/codec/json.h"
#include "schema/model/command_series.h"
#include "schema/util/ids.h"
#include "schema/util/text.h"
#include "server/analysis/faults.h"
#include "server/analysis/xids.h"
#include "server/import/command_output.h"

namespace vecbench {
namespace {

// A node reports only the first 1000 bytes of an error to its hub.
constexpr std::size_t kOutputQuoted = 600;
constexpr std::size_t kLongestCause = 250;

std::string_view first_sentences(std::string_view text) {
  if (text.size() <= kLongestCause) return text;
  const std::size_t end = text.rfind(". ", kLongestCause);
  return text.substr(0, end == std::string_view::npos ? kLongestCause : end + 1);
}

std::string end_of_output(const char* stream, std::string_view text) {
  text = trim(text);
  if (text.empty()) return "";
  std::string end(text.substr(text.size() - std::min(text.size(), kOutputQuoted)));
  std::ranges::replace_if(end, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  end = printable(end);
  end.erase(0, end.size() - std::min(end.size(), kOutputQuoted));
  // The trip through JSON mends what is not UTF-8, such as a character that was cut in two.
  return fmt::format(" Its {} ends: {}", stream, from_json<std::string>(to_json(end)));
}

// Some tools, such as nccl-tests, print their errors on stdout.
std::string last_words(const CommandResult& result) {
  const std::string errors = end_of_output("stderr", result.errors);
  return errors.empty() ? end_of_output("stdout", result.output) : errors;
}

// Returns the lowest clock, the highest temperature and every throttle reason of a node's GPUs.
// Errors are left out, since they would be taken for faults of the node.
std::optional<Telemetry> node_telemetry(const std::vector<WatchedGpu>& gpus) {
  std::optional<Telemetry> worst;
  std::set<std::string> reasons;
  for (const WatchedGpu& gpu : gpus) {
    if (!gpu.telemetry) continue;
    const Telemetry& each = *gpu.telemetry;
    if (!worst) worst.emplace();
    if (each.sm_clock_mhz && (!worst->sm_clock_mhz || each.sm_clock_mhz < worst->sm_clock_mhz)) {
      worst->sm_clock_mhz = each.sm_clock_mhz;
      worst->max_sm_clock_mhz = each.max_sm_clock_mhz;
    }
    worst->temperature_c = std::max(worst->temperature_c, each.temperature_c);
    if (!each.throttle_reasons) continue;
    reasons.insert(each.throttle_reasons->begin(), each.throttle_reasons->end());
    worst->throttle_reasons.emplace(reasons.begin(), reasons.end());
  }
  return worst;
}

// Returns what was seen of the job's device, which for a node sums up its GPUs.
WatchedGpu watched_subject(const CommandResult& result) {
  const Device& device = result.run.device;
  if (result.gpus.empty()) return {device};
  if (device.kind != DeviceKind::node) return result.gpus.front();
  std::vector<std::optional<bool>> contended(result.gpus.size());
  std::ranges::transform(result.gpus, contended.begin(), &WatchedGpu::contended);
  return {.device = device,
          .driver = result.gpus.front().driver,
          .telemetry = node_telemetry(result.gpus),
          .contended = any_of(contended)};
}

CommandOutput import_output(const CommandResult& result) {
  const Device& subject = result.run.device;
  ImportOptions options{.host = subject.host, .started_at = result.run.started_at};
  for (const WatchedGpu& gpu : result.gpus) options.measured_on.push_back(gpu.device);
  if (subject.kind == DeviceKind::cpu) options.measured_on.push_back(subject);
  options.measured_on.push_back(node_device(subject.host));
  return read_command_output(result.output, options, subject);
}

// Returns the GPU that the device is, and otherwise the job's own device. So a `gpu` command's
// figure belongs to its GPU, even if its tool speaks of a group.
WatchedGpu owner_of(const Device& device, const CommandResult& result) {
  WatchedGpu owner = watched_subject(result);
  for (const WatchedGpu& gpu : result.gpus) {
    if (gpu.device.id != device.id) continue;
    const std::optional<bool> is_any_contended = owner.contended;
    owner = gpu;
    owner.contended = is_any_contended;  // The GPUs of one command depend on each other.
  }
  return owner;
}

Run empty_run_of(const WatchedGpu& owner, Run run) {
  run.id = new_id("run");
  run.device = owner.device;
  run.environment.driver = owner.driver;
  run.environment.vbios = owner.vbios;
  run.contended = owner.contended;
  return run;
}

// Returns one run for each device in the output.
std::vector<Run> runs_in_output(const ConfiguredCommand& command, const CommandResult& result,
                                std::vector<Run> parts) {
  std::vector<Run> runs;
  for (Run& part : parts) {
    const WatchedGpu owner = owner_of(part.device, result);
    auto run = std::ranges::find(runs, owner.device.id, [](const Run& r) { return r.device.id; });
    if (run == runs.end()) run = runs.insert(run, empty_run_of(owner, result.run));
    // A tool may take its own interruption for a failure of the card.
    if (result.has_ended_itself && !run->error) run->error = part.error;
    for (const auto version :
         {&Environment::driver, &Environment::cuda_driver, &Environment::cuda_runtime}) {
      if (!(run->environment.*version)) run->environment.*version = part.environment.*version;
    }
    for (Measurement& m : part.measurements) {
      add_command_to_key(m.key, command.name);
      m.traits.affects_health = command.affects_health.value_or(m.traits.affects_health);
      if (m.contended != true) m.contended = owner.contended;
      if (owner.telemetry) m.telemetry = owner.telemetry;
      run->measurements.push_back(std::move(m));
    }
  }
  return runs;
}

// Returns the tool's own verdict that the result was wrong or the hardware faulty, if it gave one.
std::optional<JobError> verdict_in(const Run& run) {
  if (run.error && (run.error->code == ErrorCode::wrong_result || analysis::fault_in(*run.error)))
    return run.error;
  const auto wrong = std::ranges::find_if(run.measurements, &Measurement::is_wrong);
  if (wrong == run.measurements.end()) return std::nullopt;
  return JobError{ErrorCode::wrong_result,
                  fmt::format("The command {} reported a wrong result in {}.",
                              run.command.value_or(""), printable(wrong->key.benchmark))};
}

// Makes the job's own run the one with an error or, failing that, the one of its device.
Outcome outcome_of_runs(std::vector<Run> runs, const Device& subject) {
  for (Run& run : runs) {
    if (auto verdict = verdict_in(run)) run.error = std::move(verdict);
    if (!run.measurements.empty()) run.summary = summarise_fastest(run);
  }
  const auto own = std::ranges::max_element(runs, {}, [&](const Run& run) {
    return std::tuple(verdict_in(run).has_value(), run.error.has_value(),
                      run.device.id == subject.id);
  });
  Outcome outcome{own->error, *own};
  if (outcome.error && own->device.id != subject.id)
    outcome.error->detail.insert(0, own->device.id + ": ");
  runs.erase(own);
  outcome.other_runs = std::move(runs);
  return outcome;
}

// Only a measurement has notes, so the first of each run says what the import left out.
void note_skipped(std::vector<Run>& runs, const std::vector<std::string>& skipped) {
  for (Run& run : runs) {
    if (run.measurements.empty()) continue;
    for (const std::string& message : skipped)
      run.measurements.front().notes.push_back({"skipped", printable(first_sentences(message))});
  }
}

bool shows_gpu_problem(const Telemetry& sensors) {
  const auto is_raised = [&](const analysis::Xid& xid) {
    return xid.severity != analysis::XidSeverity::none && sensors.xids &&
           std::ranges::count(*sensors.xids, xid.number) > 0;
  };
  return !analysis::faults_in(sensors).empty() || sensors.ecc_uncorrected > 0U ||
         std::ranges::any_of(analysis::xid_catalogue(), is_raised);
}

// The driver's reports reach the rules and the hub in a measurement's telemetry. So a GPU that has
// something to report, but no figure of its own, gets a measurement without a figure.
void keep_driver_reports(const CommandResult& result, Outcome& outcome) {
  const auto has_telemetry = [](const Measurement& m) { return m.telemetry && !m.device_id; };
  for (const WatchedGpu& gpu : result.gpus) {
    if (!gpu.telemetry || !shows_gpu_problem(*gpu.telemetry)) continue;
    const auto is_its_run = [&](const Run& run) { return run.device.id == gpu.device.id; };
    if (!outcome.run && is_its_run(result.run)) {
      outcome.run = empty_run_of(gpu, result.run);
      outcome.run->error = outcome.error;
    }
    std::vector<Run>& others = outcome.other_runs;
    const bool is_own = outcome.run && is_its_run(*outcome.run);
    if (!is_own && std::ranges::none_of(others, is_its_run))
      others.push_back(empty_run_of(gpu, result.run));
    Run& run = is_own ? *outcome.run : *std::ranges::find_if(others, is_its_run);
    if (std::ranges::any_of(run.measurements, has_telemetry)) continue;
    run.measurements.push_back({.key = {.benchmark = "sensors", .tool = kOwnTool, .unit = "none"},
                                .traits = {.affects_health = false},
                                .contended = gpu.contended,
                                .telemetry = gpu.telemetry});
  }
}

Outcome outcome_of_output(const ConfiguredCommand& command, const CommandResult& result) {
  std::optional<JobError> error = result.error;
  std::vector<Run> runs;
  try {
    CommandOutput output = import_output(result);
    runs = runs_in_output(command, result, std::move(output.imported.runs));
    note_skipped(runs, output.imported.skipped);
    if (output.problem && !error) {
      error = {ErrorCode::command_failed,
               fmt::format("The command {} printed measurements that cannot be read. {}",
                           command.name, first_sentences(*output.problem))};
    }
  } catch (const std::exception& exception) {
    error = error.value_or(
        JobError{ErrorCode::command_failed,
                 fmt::format(R"(The command {} printed no usable {{"measurements":[...]}}, and )"
                             "nothing that `vecbench import` reads. {}",
                             command.name, first_sentences(exception.what()))});
  }
  if (error && (error->code == ErrorCode::command_failed || error->code == ErrorCode::timeout))
    error->detail += last_words(result);

  // The figures of a command that failed may be off. They are kept only if a verdict explains the
  // failure, as a wrong result does for nccl-tests.
  const auto lacks_verdict = [](const Run& run) { return !verdict_in(run); };
  if (error && (!result.has_ended_itself || std::ranges::all_of(runs, lacks_verdict)))
    std::erase_if(runs, lacks_verdict);
  if (runs.empty()) return {error};
  Outcome outcome = outcome_of_runs(std::move(runs), result.run.device);
  if (error && outcome.error) outcome.error->detail += " Then: " + error->detail;
  return outcome;
}

}  // namespace

Outcome command_outcome(const ConfiguredCommand& command, const CommandResult& result) {
  Outcome outcome = outcome_of_output(command, result);
  keep_driver_reports(result, outcome);
  return outcome;
}

}  // namespace vecbench
