#include "schema/codec/posted_runs.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "schema/codec/input_rules.h"
#include "schema/codec/json.h"
#include "schema/codec/posted_sms.h"
#include "schema/util/ids.h"

namespace vecbench {
namespace {

using namespace validation;  // NOLINT(google-build-using-namespace)

constexpr std::string_view kAdvice = R"(Send an object like {"runs":[{"id":...}]}.)";

constexpr std::size_t kLongestUnit = 32;
constexpr std::size_t kMaxParams = 32;
constexpr std::size_t kLongestParamName = 128;

struct Batch {
  std::vector<Run> runs;
};
void fields(Is<Batch> auto& batch, auto&& field) { field("runs", batch.runs); }

// Also spells 8.0 as 8, so that both are in one series.
void check_params(const Path& path, JsonFields& params) {
  if (params.size() > kMaxParams) {
    throw invalid(path.text(), "has {} entries; the most is {}.", params.size(), kMaxParams);
  }
  for (auto& [name, param] : params) {
    if (name.empty() || name.size() > kLongestParamName) {
      throw invalid(path.text(), "has the name {}, but a name takes 1 to {} bytes.", quote(name),
                    kLongestParamName);
    }
    const Json json = Json::parse(param.text);
    const std::string shown = printable(name);
    if (json.is_structured() || json.is_null())
      throw wrong_type((path / shown).text(), "a text, a number, true or false", json);
    if (json.is_string()) check_length(path / shown, json.get<std::string>(), kLongestNameInRun);
    if (json.is_number() && param.text.ends_with(".0")) param.text.resize(param.text.size() - 2);
  }
}

void check_key(const Json& json, const Path& path, SeriesKey& key) {
  check_name<Measurement>(json, path / "benchmark", key.benchmark, R"("add")");
  if (is_general_form(json)) {
    key.unit = trim(key.unit);
    check_name<Measurement>(json, path / "unit", key.unit, R"("tokens/s")");
    check_length(path / "unit", key.unit, kLongestUnit);
    require<Measurement>(json, path / "better", R"("higher" or "lower")");
    check_length(path / "variant", key.variant, kLongestNameInRun);
    check_length(path / "dtype", key.dtype, kLongestNameInRun);
  } else {
    check_name<Measurement>(json, path / "variant", key.variant, R"("float4")");
    check_name<Measurement>(json, path / "dtype", key.dtype, R"("f32")");
    require<Measurement>(json, path / "n", "268435456");
  }
  check_positive(path / "block_size", key.block_size);
  check_positive(path / "grid_size", key.grid_size);
  check_positive(path / "threads", key.threads);
  check_positive(path / "blocks_per_sm", key.blocks_per_sm);
  check_params(path / "params", key.params);
}

void check_percent(const Path& path, std::optional<double> percent) {
  if (percent && (*percent < 0.01 || *percent > 90))
    throw invalid(path.text(), "must be from 0.01 to 90, not {}.", *percent);
}

void check_figure(const Json& json, const Path& path, const Measurement& m) {
  const bool is_general = is_general_form(json);
  const bool has_rate = has_field(json, "gb_per_s");
  if (has_rate && m.key.unit != kBandwidthUnit) {
    throw invalid((path / "gb_per_s").text(), "is given, but the unit is {}. Keep one.",
                  quote(m.key.unit));
  }
  if (has_rate && !is_general && m.key.n == 0)
    throw invalid((path / "n").text(), "must be at least 1 where there is a gb_per_s.");
  if (!m.value && !m.is_wrong() && is_general && !json.contains("value")) {
    throw missing<Measurement>(json, path / "value",
                               "Give a number, or null for a figure that could not be read.");
  }
  if (!m.is_wrong() && !is_general && !json.contains("gb_per_s") && !has_field(json, "time_ms")) {
    throw missing<Measurement>(json, path / "gb_per_s",
                               "Give a rate, or time_ms.median for a latency, or value, unit and "
                               "better for any other figure. One that could not be read is null.");
  }
  check_positive(path / (has_rate ? "gb_per_s" : "value"), m.value);
  check_percent(path / "min_effect_pct", m.traits.min_effect_pct);
  check_percent(path / "outlier_pct", m.traits.outlier_pct);
  check_percent(path / "noise_pct", m.traits.noise_pct);
}

void check_measurement(const Json& json, const Path& path, Measurement& measurement) {
  check_key(json, path, measurement.key);
  if (measurement.device_id) check_id(path / "device_id", *measurement.device_id);
  if (measurement.time && json.at("time_ms").at("median").is_null()) measurement.time.reset();
  const auto given = measurement.value;
  finish_decoding(json, measurement);
  // Only a run that was fetched from vecbench, and so has `gb_per_s`, can have an outdated value.
  if (given && given != measurement.value && is_general_form(json) && !json.contains("gb_per_s"))
    throw invalid((path / "value").text(), "is in ms, but differs from time_ms.median. Keep one.");
  check_figure(json, path, measurement);
  // Refusing the contradiction would lose the evidence of a faulty SM.
  if (measurement.has_wrong_sms()) measurement.verified = false;
  if (measurement.mismatch && measurement.verified == true) {
    throw invalid((path / "verified").text(), "is true, but there is a mismatch. Keep one.");
  }
}

void check_timing(const Json& json, const Path& path, const Timing& timing) {
  if (!json.contains("median"))
    throw missing<Timing>(json, path / "median", "Give one, like 1.04.");
  if (!json.at("median").is_null()) check_positive(path / "median", timing.median);
  check_positive(path / "min", timing.min);
  check_positive(path / "max", timing.max);
  check_positive(path / "mean", timing.mean);
  check_positive(path / "p95", timing.p95);
}

void check_run(const Json& json, const Path& path, const Run& run) {
  require<Run>(json, path / "id", R"("node17.0042")");
  check_id(path / "id", run.id);
  if (run.job_id) check_id(path / "job_id", *run.job_id);
  if (run.command) check_id(path / "command", *run.command);
  require<Run>(json, path / "started_at", R"("2026-03-01T12:00:00Z")");
  check_time(path / "started_at", run.started_at);
  check_time(path / "finished_at", run.finished_at);
  require<Run>(json, path / "device",
               R"({"id":"GPU-d7c7", "kind":"gpu", "model":"H100", "host":"node17"})");
  if (!run.measurements.empty() || run.error) return;
  constexpr std::string_view kRule = "A run needs at least one, unless it has an error.";
  if (!json.contains("measurements")) throw missing<Run>(json, path / "measurements", kRule);
  throw invalid((path / "measurements").text(), "is empty. {}", kRule);
}

struct RunRules {
  DeviceNames names;

  template <class T>
  static bool ignores(const Json& json, const T& /*member*/) {
    if constexpr (std::same_as<T, std::optional<StopReason>>) {
      return json.is_string() && !find_name(json.get<std::string>(), names_of(StopReason()));
    } else if constexpr (std::same_as<T, ErrorCode>) {
      return json.is_string() && !find_name(json.get<std::string>(), names_of(ErrorCode()));
    } else {
      return false;
    }
  }

  template <class T>
  static std::size_t max_items(const std::vector<T>& /*list*/) {
    return std::same_as<T, Measurement> ? kMaxMeasurementsInRun : validation::kLongestList;
  }

  template <class T>
  void check(const Json& json, const Path& path, T& value) const {
    if constexpr (std::same_as<T, Measurement>) check_measurement(json, path, value);
    // Every rate must be positive, in whatever struct.
    fields(std::as_const(value), [&]<class Member>(std::string_view name, const Member& member) {
      if constexpr (std::same_as<Member, double> || std::same_as<Member, std::optional<double>>) {
        if (!name.ends_with("gb_per_s")) return;
        if (std::same_as<Member, double>) require<T>(json, path / name, "3101.8");
        check_positive(path / name, member);
      }
    });
    if constexpr (std::same_as<T, Run>) check_run(json, path, value);
    if constexpr (std::same_as<T, Device>) check_device(json, path, value, names);
    if constexpr (std::same_as<T, Timing>) check_timing(json, path, value);
    if constexpr (std::same_as<T, SmVerdict> || std::same_as<T, SmStatistics> ||
                  std::same_as<T, SmLag>)
      check_sms(json, path, value);
  }
};

}  // namespace

Run read_run(const Json& json, const std::string& path, DeviceNames names) {
  Run run;
  try {
    validation::read(json, Path{.name = path}, run, RunRules{names});
  } catch (const Problem& problem) {
    if (!is_id(run.id)) throw;
    throw Problem(problem.kind(), fmt::format("{} The run is {}.", problem.what(), run.id),
                  problem.field());
  }
  run.excluded_by.reset();  // Only a token of this service can give that name.
  return run;
}

Run checked_run(const Run& run, DeviceNames names) {
  return read_run(Json::parse(to_json(run)), "", names);
}

std::vector<Run> parse_runs(std::string_view body) {
  const Json document = parse_document(body, kAdvice);
  const Path path{.name = "runs"};
  if (!document.is_object()) throw invalid("runs", "is missing. {}", kAdvice);
  if (!document.contains("runs")) throw missing<Batch>(document, path, kAdvice);
  std::vector<Run> runs;
  std::size_t measurements = 0;
  for (const Json& run : validation::read_list(document.at("runs"), path, kMaxRunsInBatch)) {
    runs.push_back(read_run(run, path[runs.size()].text()));
    measurements += runs.back().measurements.size();
    if (measurements <= kMaxMeasurementsInBatch) continue;
    throw Problem(
        ProblemKind::too_large,
        fmt::format("The runs have more than {} measurements in all. Send fewer at a time.",
                    kMaxMeasurementsInBatch),
        "runs");
  }
  return runs;
}

}  // namespace vecbench
