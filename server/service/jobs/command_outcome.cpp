#include "server/service/jobs/command_outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/suites/suite.h"
#include "schema/codec/json.h"
#include "schema/util/ids.h"
#include "schema/util/text.h"
#include "server/analysis/faults.h"
#include "server/import/command_output.h"
#include "server/service/log.h"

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

Imported import_output(const CommandResult& result) {
  const Device& subject = result.run.device;
  ImportOptions options{.host = subject.host, .started_at = result.run.started_at};
  for (const WatchedGpu& gpu : result.gpus) options.measured_on.push_back(gpu.device);
  if (subject.kind == DeviceKind::cpu) options.measured_on.push_back(subject);
  options.measured_on.push_back(node_device(subject.host));
  Imported imported = read_command_output(result.output, options, subject);
  for (const std::string& message : imported.skipped)
    log::debug(fmt::format("In the output of {}: {}", result.run.command.value_or(""), message));
  return imported;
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
std::vector<Run> runs_in_output(const ConfiguredCommand& command, const CommandResult& result) {
  std::vector<Run> runs;
  for (Run& part : import_output(result).runs) {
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

}  // namespace

Outcome command_outcome(const ConfiguredCommand& command, const CommandResult& result) {
  std::optional<JobError> error = result.error;
  std::vector<Run> runs;
  try {
    runs = runs_in_output(command, result);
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

}  // namespace vecbench
