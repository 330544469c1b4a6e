#pragma once

#include "schema/codec/codec.h"
#include "schema/codec/measurement_fields.h"
#include "schema/model/device.h"
#include "schema/model/evidence_report.h"
#include "schema/model/fleet.h"
#include "schema/model/heartbeat.h"
#include "schema/model/job.h"
#include "schema/model/patches.h"
#include "schema/model/replies.h"
#include "schema/model/request.h"
#include "schema/model/rule.h"
#include "schema/model/run.h"
#include "schema/model/units_report.h"

// Lists each struct's JSON fields for codec.h. Their names are in the API and in stored data, so
// a field may be added but never renamed.
namespace vecbench {

void fields(Is<Device> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, kind, model, host, architecture, processors, memory_bytes, cache_bytes,
                  peak_gb_per_s, memory_clock_mhz, memory_bus_bits, ecc, pci_address, serial,
                  card_id, mig_profile);
}

void fields(Is<DeviceMaintenance> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, until, comment);
}

void fields(Is<DeviceRecord> auto& value, auto&& field) {
  fields(value.device, field);
  VECBENCH_FIELDS(last_run_at, labels, driver, retired, retired_at, retirement_comment, heartbeat,
                  reading, still_in_service, recent_problems, retired_by, maintenance);
  fields(value.verdict, field);
  VECBENCH_FIELDS(expected_percent_of_peak, local, alias, default_n, variants, benchmarks,
                  benchmark_variants, benchmark_dtypes, suites, commands);
}

void fields(Is<JobError> auto& value, auto&& field) { VECBENCH_FIELDS(code, detail); }

void fields(Is<Environment> auto& value, auto&& field) {
  VECBENCH_FIELDS(vecbench, driver, cuda_driver, cuda_runtime, compiler, os, vbios, platform);
}

void fields(Is<Run> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, job_id, started_at, finished_at, device, environment, labels, seed, suite,
                  error, contended, excluded, exclusion_comment, summary, measurements);
  // These are left out when absent, so that they take no room in a stored run.
  constexpr bool kIsDecoding = !std::is_const_v<std::remove_reference_t<decltype(value)>>;
  if (value.excluded_by || kIsDecoding) VECBENCH_FIELDS(excluded_by);
  if (value.command || kIsDecoding) VECBENCH_FIELDS(command);
}

void fields(Is<SamplingRequest> auto& value, auto&& field) {
  VECBENCH_FIELDS(min_samples, max_samples);
  field("min_time_s", value.min_time);
  field("max_time_s", value.max_time);
  VECBENCH_FIELDS(tolerance);
}

void fields(Is<JobRequest> auto& value, auto&& field) {
  VECBENCH_FIELDS(device, suite, benchmark, n, variant, dtype, block_size, blocks_per_sm, cache);
  field("duration_s", value.duration);
  VECBENCH_FIELDS(seed);
  field("timeout_s", value.timeout);
  VECBENCH_FIELDS(sampling, labels, yield, confirm);
}

void fields(Is<Progress> auto& value, auto&& field) {
  field("progress", value.fraction);
  VECBENCH_FIELDS(step);
}

void fields(Is<Job> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, state);
  fields(value.progress, field);
  VECBENCH_FIELDS(device_id, created_at, started_at, finished_at, request, error, run, by, host,
                  expires_at, waiting_for);
}

template <class T>
  requires kIsInstance<std::remove_const_t<T>, Page>
void fields(T& value, auto&& field) {
  VECBENCH_FIELDS(items, next);
  if (value.groups || !std::is_const_v<T>) field("groups", value.groups);
}

void fields(Is<GroupCount> auto& value, auto&& field) { VECBENCH_FIELDS(value, count); }

void fields(Is<DailySummary> auto& value, auto&& field) {
  VECBENCH_FIELDS(date, runs, min, median, max);
}

void fields(Is<HistoryPoint> auto& value, auto&& field) {
  VECBENCH_FIELDS(run_id, started_at);
  bandwidth_field(value.value, value.unit, field);
  VECBENCH_FIELDS(value, unit, better);
  field("median_ms", value.median);
  VECBENCH_FIELDS(verified, contended, excluded, driver, temperature_c, sm_clock_mhz,
                  memory_clock_mhz);
  bool eligible = value.is_eligible();  // NOLINT(misc-const-correctness): decoding writes it.
  field("eligible", eligible);
}

void fields(Is<BaselineBand> auto& value, auto&& field) { VECBENCH_FIELDS(centre, low, high); }

void fields(Is<PeerLevel> auto& value, auto&& field) { VECBENCH_FIELDS(devices, median); }

void fields(Is<Series> auto& value, auto&& field) {
  VECBENCH_FIELDS(id);
  fields(value.key, field, UnitSpelling::legacy);
  VECBENCH_FIELDS(baseline, peers, points_total);
  field("points", value.points.items);
  field("points_next", value.points.next);
  VECBENCH_FIELDS(days);
}

void fields(Is<IngestReply> auto& value, auto&& field) { VECBENCH_FIELDS(stored, duplicates); }

void fields(Is<ImportReply> auto& value, auto&& field) {
  fields(value.counts, field);
  VECBENCH_FIELDS(format, skipped, runs, id, dry_run);
}

// Patches are only written here. An older service refuses the fields that it does not know, so the
// newer ones are left out unless they are set.
void fields(Is<FindingPatch> auto& value, auto&& field) {
  VECBENCH_FIELDS(state, comment);
  if (value.retest) VECBENCH_FIELDS(retest);
  if (value.expected_state) VECBENCH_FIELDS(expected_state);
}

void fields(Is<RunPatch> auto& value, auto&& field) {
  VECBENCH_FIELDS(excluded, comment);
  if (value.expected_excluded) VECBENCH_FIELDS(expected_excluded);
}

void fields(Is<DevicePatch> auto& value, auto&& field) {
  VECBENCH_FIELDS(retired, comment);
  if (value.expected_retired) VECBENCH_FIELDS(expected_retired);
}

void fields(Is<ServiceStatus> auto& value, auto&& field) {
  VECBENCH_FIELDS(status, version, instance);
}

void fields(Is<ProblemDocument> auto& value, auto&& field) {
  VECBENCH_FIELDS(type, title, status, detail, field);
}

void fields(Is<Reason> auto& value, auto&& field) {
  VECBENCH_FIELDS(code, text, finding_id, change_pct, acknowledged, health, incident_id,
                  compute_unit, action, advice, affects, primary_id);
}

void fields(Is<DeviceHealth> auto& value, auto&& field) {
  VECBENCH_FIELDS(health);
  field("health_reasons", value.reasons);
  VECBENCH_FIELDS(measured_at);
  field("health_age_s", value.age);
  VECBENCH_FIELDS(unsettled, action, advice);
}

void fields(Is<MeasurementComparison> auto& value, auto&& field) {
  fields(value.key, field, UnitSpelling::legacy);
  VECBENCH_FIELDS(a, b, change_pct, margin_pct, verdict, reason);
}

void fields(Is<Comparison> auto& value, auto&& field) {
  VECBENCH_FIELDS(a, b, same_device, verdict, measurements);
}

void fields(Is<PeerComparison> auto& value, auto&& field) {
  VECBENCH_FIELDS(run_id, started_at, value, peers, change_pct);
}

void fields(Is<LatestUnit> auto& value, auto&& field) {
  VECBENCH_FIELDS(run_id, started_at, measurement, against_peers);
}

void fields(Is<Ceiling> auto& value, auto&& field) {
  VECBENCH_FIELDS(name, value, unit, ridge_ops_per_byte, add_pct);
}

void fields(Is<Roofline> auto& value, auto&& field) {
  VECBENCH_FIELDS(memory_gb_per_s, memory_is_measured, add_ops_per_byte, add_tflop_per_s, ceilings);
}

void fields(Is<UnitsReport> auto& value, auto&& field) {
  VECBENCH_FIELDS(device, units, roofline, hierarchy, hierarchy_run_id);
}

void fields(Is<CheckedDevice> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, model, health, reasons, gb_per_s, percent_of_peak, run_ids, judged_by_hub,
                  action, advice);
}

void fields(Is<CheckReport> auto& value, auto&& field) {
  VECBENCH_FIELDS(health, devices, reasons, not_tested, action, advice);
}

void fields(Is<Change> auto& value, auto&& field) { VECBENCH_FIELDS(what, before, after); }

void fields(Is<Cause> auto& value, auto&& field) { VECBENCH_FIELDS(text, changes); }

void fields(Is<FaultEvent> auto& value, auto&& field) {
  VECBENCH_FIELDS(code, at, run_id, job_id, detail);
}

void fields(Is<Evidence> auto& value, auto&& field) {
  VECBENCH_FIELDS(runs, confirmed, against, baseline, level, unit, noise_pct, total_change_pct,
                  shape, noticed_at, peers, source, may_be_contention, events, rule, sms, units,
                  clean_runs, recovering, readings, threshold, health);
}

void fields(Is<OperatorAction> auto& value, auto&& field) {
  VECBENCH_FIELDS(at, action, comment, by, retest);
}

void fields(Is<Finding> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, kind, state, resolution, summary, device_id, model, host, series_id, series,
                  change_pct, first_run_id, last_run_id, first_seen_at, last_seen_at, cause,
                  evidence, opened_at, closed_at, settled_through, actions, incident_id,
                  affects_health, action, advice, affects, primary_id, health);
}

void fields(Is<IncidentMember> auto& value, auto&& field) {
  VECBENCH_FIELDS(device_id, host, model, finding_id, state, change_pct);
}

void fields(Is<Incident> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, kind, state, summary, what, after, change_pct, opened_at, closed_at,
                  device_count, open_count, devices, affects_health, actions);
}

void fields(Is<Notification> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, event, finding, incident, health, action, host, labels, serial, pci_address,
                  link);
}

void fields(Is<Cohort> auto& value, auto&& field) {
  VECBENCH_FIELDS(value, devices, p25, median, p75, change_pct, verdict);
}

void fields(Is<HealthCounts> auto& value, auto&& field) {
  VECBENCH_FIELDS(healthy, warning, failing, unknown);
}

void fields(Is<HistogramBin> auto& value, auto&& field) {
  VECBENCH_FIELDS(from, to, devices, slow, slowest_id);
}

void fields(Is<Distribution> auto& value, auto&& field) {
  fields(value.key, field, UnitSpelling::legacy);
  VECBENCH_FIELDS(memory_gib, mig_profile, ecc, platform, devices, min, p25, median, p75, max, bins,
                  groups);
}

void fields(Is<FleetModel> auto& value, auto&& field) {
  VECBENCH_FIELDS(model, devices, health, distributions);
}

void fields(Is<DeviceListing> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, kind, model, host, labels, last_run_at, driver, health, action);
  field("health_reasons", value.reasons);
  VECBENCH_FIELDS(maintenance_until, version);
}

void fields(Is<FleetGroup> auto& value, auto&& field) { VECBENCH_FIELDS(value, devices, health); }

void fields(Is<RankedDevice> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, host, model, health, series);
  auto unit = value.series ? std::optional(legacy_unit(value.series->unit)) : std::nullopt;
  field("unit", unit);
  // An older service gives the unit only here.
  if constexpr (!std::is_const_v<std::remove_reference_t<decltype(value)>>) {
    if (value.series && unit) value.series->unit = plain_unit(*unit);
  }
  VECBENCH_FIELDS(figure, peer_median, change_pct, action);
}

void fields(Is<Fleet> auto& value, auto&& field) {
  VECBENCH_FIELDS(devices, health, open_findings, open_incidents, retired, models, groups, ranking,
                  unknown_hosts, roster, retired_in_service, in_maintenance);
}

void fields(Is<Offender> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, host, model, serial, health, action, problems, last_problem_at, last_summary);
}

void fields(Is<RuleSettings> auto& value, auto&& field) {
  VECBENCH_FIELDS(enabled, threshold, health, action);
}

void fields(Is<RuleOverride> auto& value, auto&& field) {
  VECBENCH_FIELDS(name, labels, enabled, threshold, health, action);
}

void fields(Is<RuleDescription> auto& value, auto&& field) {
  VECBENCH_FIELDS(name, kind, description);
  fields(value.settings, field);
  VECBENCH_FIELDS(threshold_unit, affects, source);
}

void fields(Is<ListedRule> auto& value, auto&& field) {
  fields(value.rule, field);
  VECBENCH_FIELDS(overrides);
}

void fields(Is<SweepBest> auto& value, auto&& field) {
  VECBENCH_FIELDS(variant, block_size, gb_per_s, tied_block_sizes);
}

void fields(Is<SweepSize> auto& value, auto&& field) { VECBENCH_FIELDS(n, best, gain); }

void fields(Is<CrossoverSize> auto& value, auto&& field) {
  VECBENCH_FIELDS(n);
  field("cpu_naive_ms", value.cpu_naive);
  field("cpu_tuned_ms", value.cpu_tuned);
  field("gpu_kernel_ms", value.gpu_kernel);
  field("gpu_end_to_end_ms", value.gpu_end_to_end);
  VECBENCH_FIELDS(end_to_end_variant);
}

void fields(Is<Speedup> auto& value, auto&& field) { VECBENCH_FIELDS(n, speedup); }

void fields(Is<Crossing> auto& value, auto&& field) {
  VECBENCH_FIELDS(gpu, cpu, wins_from_n, speedups);
}

void fields(Is<Crossover> auto& value, auto&& field) { VECBENCH_FIELDS(crossings, sizes); }

void fields(Is<SoakCompute> auto& value, auto&& field) {
  VECBENCH_FIELDS(unit, initial_tflop_per_s, sustained_tflop_per_s, change_pct);
}

void fields(Is<HierarchyLevel> auto& value, auto&& field) {
  VECBENCH_FIELDS(level, gb_per_s, gop_per_s, times_device);
}

void fields(Is<SoakSummary> auto& value, auto&& field) {
  field("duration_s", value.duration);
  VECBENCH_FIELDS(initial_gb_per_s, sustained_gb_per_s, change_pct, max_temperature_c, mean_power_w,
                  power_limit_w, compute);
}

void fields(Is<ScanSummary> auto& value, auto&& field) {
  VECBENCH_FIELDS(covered_bytes, covered_pct, slow_regions, wrong_regions);
}

void fields(Is<Summary> auto& value, auto&& field) {
  VECBENCH_FIELDS(text, sweep, crossover, soak, scan, hierarchy);
}

void fields(Is<SkippedRun> auto& value, auto&& field) { VECBENCH_FIELDS(at, reason); }

void fields(Is<IdleReadings> auto& value, auto&& field) {
  VECBENCH_FIELDS(driver, telemetry, in_use, skipped);
}

void fields(Is<LastHeartbeat> auto& value, auto&& field) {
  VECBENCH_FIELDS(received_at);
  field("interval_s", value.interval);
  VECBENCH_FIELDS(ephemeral, sent_at, version, accepts_jobs, stopping, commands);
  fields(value.readings, field);
}

void fields(Is<LatestReading> auto& value, auto&& field) { VECBENCH_FIELDS(at, run_id, telemetry); }

void fields(Is<RefusedRuns> auto& value, auto&& field) {
  VECBENCH_FIELDS(count, newest_at, reason, shows_fault);
}

void fields(Is<DeviceHeartbeat> auto& value, auto&& field) {
  VECBENCH_FIELDS(device, present);
  fields(value.readings, field);
  VECBENCH_FIELDS(faults, refused_runs, commands);
}

void fields(Is<JobReport> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, state);
  fields(value.progress, field);
  VECBENCH_FIELDS(waiting_for, error, run_id);
}

void fields(Is<AssignedJob> auto& value, auto&& field) {
  VECBENCH_FIELDS(id, device_id, request);
  field("expires_in_s", value.expires_in);
}

void fields(Is<Heartbeat> auto& value, auto&& field) {
  VECBENCH_FIELDS(sent_at, host);
  field("interval_s", value.interval);
  VECBENCH_FIELDS(ephemeral, leaving, labels, problem, devices, version, stopping, accepts_jobs,
                  jobs, delivered_runs);
}

void fields(Is<ClearedFaults> auto& value, auto&& field) { VECBENCH_FIELDS(kind, through); }

void fields(Is<DeviceVerdict> auto& value, auto&& field) {
  VECBENCH_FIELDS(id);
  fields(value.verdict, field);
  VECBENCH_FIELDS(cleared);
}

void fields(Is<HeartbeatReply> auto& value, auto&& field) {
  VECBENCH_FIELDS(received, verdicts, jobs, cancelled_jobs, missing_runs, instance);
}

void fields(Is<HostPeriod> auto& value, auto&& field) {
  VECBENCH_FIELDS(host, first_run_at, last_run_at, runs);
}

void fields(Is<ErrorCounters> auto& value, auto&& field) {
  VECBENCH_FIELDS(ecc_corrected, ecc_uncorrected, ecc_corrected_lifetime, ecc_uncorrected_lifetime,
                  remapped_rows, pcie_replays, retired_pages, sram_threshold_exceeded,
                  unrepairable_memory, repair_pending, inforom_corrupt, nvlink_crc_errors,
                  nvlink_replays, nvlink_recoveries);
}

void fields(Is<CounterReading> auto& value, auto&& field) {
  VECBENCH_FIELDS(at);
  fields(value.counters, field);
}

void fields(Is<EvidenceReport> auto& value, auto&& field) {
  VECBENCH_FIELDS(exported_at, vecbench, serial, device, hosts, findings, faults, counters,
                  runs_total, runs);
}

}  // namespace vecbench
