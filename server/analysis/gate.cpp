#include "server/analysis/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "schema/codec/json.h"
#include "schema/util/text.h"
#include "server/analysis/faults.h"
#include "server/analysis/gate_benchmark.h"

namespace vecbench::analysis {
namespace {

// The chance that noise puts the truth outside the interval of any benchmark.
constexpr double kGateRisk = 0.001;
constexpr std::size_t kGateNotesListed = 100;
constexpr std::size_t kGateVersionsListed = 20;
// A series that ended this long before the baseline's other series is no longer expected.
constexpr std::chrono::days kDiscontinuedAfter{7};

// A `node` device is no model of hardware that would go untested for lack of a baseline.
bool must_be_compared(std::string_view model) { return model != node_device("").model; }

bool has_baseline(const CanarySeries& series) { return series.speeds.before.size() >= kGateRuns; }

// Whether the canary was still measuring the series at the end of its baseline.
bool is_regular(const CanarySeries& series, Timestamp end_of_baseline) {
  return has_baseline(series) && (!series.speeds.after.empty() ||
                                  series.last_baseline_at + kDiscontinuedAfter >= end_of_baseline);
}

// Groups the series by model and key, in order of first appearance. One is expected if it is
// regular on at least half of the model's canaries that have a baseline, so an experiment on a few
// is not.
std::vector<BenchmarkEvidence> group_benchmarks(std::span<const Canary> canaries) {
  std::vector<BenchmarkEvidence> groups;
  std::vector<int> regular_cards;
  std::map<std::pair<std::string_view, std::string>, std::size_t> places;
  std::map<std::string_view, int> cards_with_baseline;
  for (const Canary& canary : canaries) {
    Timestamp end_of_baseline;
    for (const CanarySeries& series : canary.series) {
      if (has_baseline(series))
        end_of_baseline = std::max(end_of_baseline, series.last_baseline_at);
    }
    if (std::ranges::any_of(canary.series, has_baseline)) ++cards_with_baseline[canary.model];
    for (const CanarySeries& series : canary.series) {
      const std::size_t place =
          places.try_emplace({canary.model, canonical_json(series.key)}, groups.size())
              .first->second;
      groups.resize(places.size());
      regular_cards.resize(places.size());
      groups[place].members.push_back({&canary, &series});
      if (is_regular(series, end_of_baseline)) ++regular_cards[place];
    }
  }
  for (const auto& [name, place] : places) {
    groups[place].is_expected = 2 * regular_cards[place] >= cards_with_baseline[name.first] &&
                                (regular_cards[place] > 0 || must_be_compared(name.first));
  }
  // A series that has neither a baseline nor a run under the candidate is not worth a row.
  std::erase_if(groups, [](const BenchmarkEvidence& group) {
    return std::ranges::none_of(group.members, [](const auto& member) {
      return has_baseline(*member.series) || !member.series->speeds.after.empty();
    });
  });
  return groups;
}

std::optional<GateNote> note_on_canary(const Canary& canary, const Policy& policy) {
  const auto note = [&](GateVerdict verdict, std::string text) {
    return GateNote{canary.id, canary.host, verdict, std::move(text)};
  };
  for (const FaultEvent& fault : canary.faults) {
    const Rule* rule = rule_of(fault);
    if (rule != nullptr && !settings_of(*rule, canary.labels, policy).enabled) continue;
    return note(GateVerdict::wrong,
                fmt::format("{} at {}{}: {}",
                            fault.code == "wrong_result" ? "A wrong result" : "A device fault",
                            format_time_to_second(fault.at),
                            fault.run_id ? ", in run " + *fault.run_id : "", fault.detail));
  }
  const CanaryRuns& was = canary.baseline;
  const CanaryRuns& is = canary.candidate;
  if (is.failed * std::max(was.count, 1) > was.failed * is.count) {
    return note(GateVerdict::cant_tell,
                fmt::format("{} of its {} runs under the candidate failed. {}", is.failed, is.count,
                            is.failure));
  }
  if (canary.has_refused_runs)
    return note(GateVerdict::cant_tell, "Its node has runs that it cannot deliver.");
  const auto is_compared = [](const CanarySeries& series) {
    return has_baseline(series) && series.speeds.after.size() >= kGateRuns;
  };
  if (std::ranges::any_of(canary.series, is_compared)) return std::nullopt;
  return note(
      GateVerdict::skipped,
      fmt::format("It is left out, with fewer than {} eligible runs under the {}.", kGateRuns,
                  std::ranges::any_of(canary.series, has_baseline) ? "candidate" : "baseline"));
}

// Says that no run has the version, and which ones there are.
std::string describe_unknown_version(const VersionField& by, const std::string& version,
                                     std::span<const std::string> versions) {
  const std::string lack =
      fmt::format("No selected device has a run with {} {}.", by.name(), quote(version));
  if (versions.empty()) return fmt::format("{} None has a run with any {}.", lack, by.name());
  const auto listed = versions.last(std::min(versions.size(), kGateVersionsListed));
  std::vector<std::string> quoted(listed.size());
  std::ranges::transform(listed, quoted.begin(), quote);
  return fmt::format("{} There are runs with {}{}.", lack, join(quoted, ", "),
                     listed.size() < versions.size() ? " and others" : "");
}

// Returns why the gate cannot pass, whatever its benchmarks and notes say.
std::optional<std::string> gap_in_evidence(const GateQuestion& question,
                                           const GateEvidence& evidence, const GateReport& report) {
  for (const std::string& version : {question.candidate, question.baseline}) {
    if (std::ranges::count(evidence.versions, version) == 0)
      return describe_unknown_version(question.by, version, evidence.versions);
  }
  if (evidence.canaries.empty()) return "No run under the candidate is recent enough.";
  if (evidence.unread_suspects > 0) {
    return fmt::format(
        "{} canaries with slowdowns, faults or rare models were not read. Select "
        "fewer devices.",
        evidence.unread_suspects);
  }
  std::set<std::string_view> models;
  for (const GateBenchmark& benchmark : report.benchmarks) {
    if (benchmark.verdict != GateVerdict::skipped) models.insert(benchmark.model);
  }
  for (const Canary& canary : evidence.canaries) {
    if (canary.candidate.count > 0 && must_be_compared(canary.model) &&
        !models.contains(canary.model))
      return fmt::format("No benchmark can be compared on the model {}.", quote(canary.model));
  }
  if (models.empty()) return "No benchmark can be compared.";
  return std::nullopt;
}

// Gives the reason of the first part that has the report's verdict.
std::string reason_for_gate(const GateReport& report) {
  const auto alike = std::ranges::count(report.benchmarks, report.verdict, &GateBenchmark::verdict);
  if (report.verdict == GateVerdict::pass) {
    return fmt::format("No loss over the limit in {} benchmark{}, and no wrong result or fault.",
                       alike, alike == 1 ? "" : "s");
  }
  if (const auto note = std::ranges::find(report.notes, report.verdict, &GateNote::verdict);
      note != report.notes.end())
    return fmt::format("{} on {}: {}", note->device_id, note->host, note->text);
  const GateBenchmark& first =
      *std::ranges::find(report.benchmarks, report.verdict, &GateBenchmark::verdict);
  return fmt::format("{}{}: {}", first.name,
                     alike > 1 ? fmt::format(" (the first of {} benchmarks)", alike) : "",
                     first.reason);
}

}  // namespace

GateReport judge_gate(const GateQuestion& question, const GateEvidence& evidence,
                      const Policy& policy) {
  const auto examined = static_cast<int>(evidence.canaries.size());
  GateReport report{.by = question.by.name(),
                    .baseline = question.baseline,
                    .candidate = question.candidate,
                    .max_loss_pct = question.max_loss_pct,
                    .verdict = GateVerdict::pass,
                    .canaries = examined + evidence.unread,
                    .examined = examined};
  const std::vector<BenchmarkEvidence> groups = group_benchmarks(evidence.canaries);
  for (const BenchmarkEvidence& group : groups) {
    // The risk is shared out, or false alarms would add up over the benchmarks.
    const double risk = kGateRisk / static_cast<double>(groups.size());
    report.benchmarks.push_back(judge_benchmark(group, question.max_loss_pct, risk, policy));
    report.verdict = std::max(report.verdict, report.benchmarks.back().verdict);
  }
  for (const Canary& canary : evidence.canaries) {
    if (auto note = note_on_canary(canary, policy)) {
      report.verdict = std::max(report.verdict, note->verdict);
      report.notes.push_back(std::move(*note));
    }
  }
  std::ranges::stable_sort(report.notes, std::greater(), &GateNote::verdict);
  report.notes.resize(std::min(report.notes.size(), kGateNotesListed));

  const auto gap = gap_in_evidence(question, evidence, report);
  if (gap && report.verdict <= GateVerdict::cant_tell) {
    report.verdict = GateVerdict::cant_tell;
    report.reason = *gap;
  } else {
    report.reason = reason_for_gate(report);
  }
  return report;
}

bool is_failure(const JobError& error) {
  return error.code != ErrorCode::cancelled && error.code != ErrorCode::yielded &&
         error.code != ErrorCode::interrupted;
}

}  // namespace vecbench::analysis
