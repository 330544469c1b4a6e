#include "server/analysis/faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/util/enum_names.h"
#include "schema/util/numbers.h"
#include "schema/util/text.h"
#include "server/analysis/speed.h"
#include "server/analysis/units.h"

namespace vecbench::analysis {
namespace {

constexpr std::string_view kXidCode = "xid";

// Says what was wrong in the run, or returns nullopt if nothing was.
std::optional<std::string> describe_wrong_results(const Run& run) {
  std::vector<std::string> others;
  std::vector<SmsInUnits> wrong_sms;
  int tested = 0;
  for (const Measurement& m : run.measurements) {
    if (m.device_id || !m.is_wrong()) continue;
    if (m.sms && m.has_wrong_sms()) {
      wrong_sms.push_back({m.sms->wrong, {unit_name(m.key)}});
      tested = std::max(tested, m.sms->tested);
    } else {
      others.push_back(describe(m.key));
    }
  }
  if (wrong_sms.empty()) {
    if (others.empty()) return std::nullopt;
    const bool has_detail = run.error && run.error->code == ErrorCode::wrong_result;
    return has_detail ? run.error->detail : others.front() + " failed its check.";
  }
  std::vector<std::string> sentences;
  if (!others.empty()) {
    sentences.push_back(fmt::format("{} failed {}.", name_some(others),
                                    others.size() == 1 ? "its check" : "their checks"));
  }
  for (const SmsInUnits& group : group_by_sms(wrong_sms)) {
    const bool is_all = tested > 1 && std::ssize(group.sms) >= tested;
    sentences.push_back(
        fmt::format("{} gave a wrong result in {}.",
                    is_all ? fmt::format("All {} SMs", tested) : name_sms(group.sms),
                    printable(name_some(group.units))));
  }
  return join(sentences, " ");
}

}  // namespace

std::optional<Fault> fault_in(const JobError& error) {
  constexpr std::array kFaults = {ErrorCode::cuda_error, ErrorCode::runner_hung,
                                  ErrorCode::hardware_failure};
  if (std::ranges::count(kFaults, error.code) == 0) return std::nullopt;
  return Fault{FindingKind::device_fault, std::string(name_of(error.code)), error.detail};
}

std::vector<Fault> faults_in(const Run& run) {
  std::vector<Fault> faults;
  if (auto detail = describe_wrong_results(run))
    faults.push_back({FindingKind::wrong_result, "wrong_result", std::move(*detail)});
  std::vector<Fault> sensor_faults;
  for (const Measurement& m : run.measurements) {
    if (m.device_id || !m.telemetry) continue;  // With an id, another device measured it.
    for (Fault& fault : faults_in(*m.telemetry)) {
      if (std::ranges::count(sensor_faults, fault.detail, &Fault::detail) == 0)
        sensor_faults.push_back(std::move(fault));
    }
  }
  if (auto fault = run.error ? fault_in(*run.error) : std::nullopt) faults.push_back(*fault);
  std::ranges::move(sensor_faults, std::back_inserter(faults));
  return faults;
}

std::vector<Fault> faults_in(const Telemetry& sensors) {
  std::vector<Fault> faults;
  if (sensors.remapped_rows && sensors.remapped_rows->failed)
    faults.push_back(
        {.code = kRemapCode, .detail = "The GPU failed to remap a bad row of memory."});
  if (!sensors.xids) return faults;
  for (const int xid : std::set(sensors.xids->begin(), sensors.xids->end())) {
    const Rule* rule = find_xid_rule(xid);
    if (rule != nullptr && rule->kind == FindingKind::device_fault)
      faults.push_back({.code = std::string(kXidCode), .detail = rule->description});
  }
  return faults;
}

EccCounts ecc_counts_of(const Run& run) {
  EccCounts counts;
  for (const Measurement& m : run.measurements) counts = max_ecc_counts(counts, m.telemetry);
  return counts;
}

EccCounts max_ecc_counts(const EccCounts& counts, const std::optional<Telemetry>& sensors) {
  if (!sensors) return counts;
  return {std::max(counts.since_load, sensors->ecc_uncorrected),
          std::max(counts.lifetime, sensors->ecc_uncorrected_lifetime)};
}

std::optional<Fault> new_ecc_errors(const EccCounts& before, const EccCounts& after) {
  for (const auto count : {&EccCounts::lifetime, &EccCounts::since_load}) {
    const std::uint64_t was = (before.*count).value_or(UINT64_MAX);
    const std::uint64_t is = (after.*count).value_or(0);
    if (is <= was) continue;
    return Fault{.code = kEccCode,
                 .detail = fmt::format("Uncorrectable ECC errors rose from {} to {}.", was, is)};
  }
  return std::nullopt;
}

std::optional<Fault> ecc_errors_since_load(const EccCounts& counts) {
  if (counts.since_load.value_or(0) == 0) return std::nullopt;
  return Fault{.code = kEccCode,
               .detail = fmt::format("Uncorrectable ECC errors since the driver was loaded: {}.",
                                     counts.since_load.value_or(0))};
}

const Rule* rule_of(const FaultEvent& event) {
  const Rule* rule = nullptr;
  if (event.code != kXidCode) {
    rule = find_rule(event.code);
  } else if (const std::size_t at = event.detail.find("Xid "); at != std::string::npos) {
    // Nodes forward events as they are, so the text is the only place that has the number.
    const auto number = leading_number(std::string_view(event.detail).substr(at + 4));
    if (number && *number <= INT32_MAX) rule = find_xid_rule(static_cast<int>(*number));
  }
  return rule != nullptr && rule->kind == FindingKind::device_fault ? rule : nullptr;
}

}  // namespace vecbench::analysis
