#include "engine/suites/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/codec/json.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

std::string describe_figure(const Measurement& m) {
  if (m.is_wrong() && !m.value) return "wrong";
  if (!m.value) return m.verified == true ? "passed" : "no figure";
  if (m.key.unit == kLatencyUnit && *m.value < 10) return fmt::format("{:.1f} us", *m.value * 1e3);
  const bool is_small = m.key.unit != kBandwidthUnit && *m.value < 100;
  std::string text = is_small ? fmt::format("{:.3g}", *m.value) : fmt::format("{:.1f}", *m.value);
  text += " " + m.key.unit;
  if (m.percent_of_peak) text += fmt::format(", {:.1f}% of peak", *m.percent_of_peak);
  return text;
}

bool is_better(const Measurement& m, const Measurement& other) {
  if (!m.value || !other.value) return m.value.has_value();
  return m.key.better == Better::higher ? m.value > other.value : m.value < other.value;
}

}  // namespace

std::span<const Suite> suites() {
  static const std::array kSuites = {sweep_suite(),    crossover_suite(), health_suite(),
                                     soak_suite(),     scan_suite(),      compute_suite(),
                                     hierarchy_suite()};
  return kSuites;
}

const Suite& find_suite(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Suite& suite : suites()) names.push_back(suite.name);
  return suites()[require_name("suite", name, names)];
}

std::vector<std::string_view> fields_of(const Suite& suite) {
  std::vector<std::string_view> fields = suite.fields;
  fields.insert(fields.end(), {"device", "labels", "timeout_s", "yield", "confirm"});
  return fields;
}

void check_fields(const Suite& suite, const JobRequest& request) {
  const std::vector<std::string_view> allowed = fields_of(suite);
  for (const std::string& field : fields_given(request)) {
    if (field == "suite" || std::ranges::count(allowed, field) > 0) continue;
    throw invalid(field, "cannot be set for the suite {}, which takes {}.", suite.name,
                  join(allowed, ", "));
  }
}

Summary summarise(const Run& run) {
  return run.suite ? find_suite(*run.suite).summarise(run) : summarise_fastest(run);
}

Summary summarise_fastest(const Run& run) {
  std::vector<const Measurement*> fastest;
  std::size_t candidates = 0;
  for (const Measurement& m : run.measurements) {
    // A health run has too many units to list. Elsewhere, each precision of a unit is listed.
    if (m.sms && is_health_run(run)) continue;
    ++candidates;
    const auto same = std::ranges::find_if(fastest, [&](const Measurement* each) {
      return each->key.benchmark == m.key.benchmark && each->key.unit == m.key.unit &&
             (!m.sms || each->key.dtype == m.key.dtype);
    });
    if (same == fastest.end()) {
      fastest.push_back(&m);
    } else if (is_better(m, **same)) {
      *same = &m;
    }
  }
  std::vector<std::string> parts;
  for (const Measurement* m : fastest) {
    std::string axes = m->key.variant;
    if ((m->key.n > 0 || m->sms) && !m->key.dtype.empty()) axes += ", " + m->key.dtype;
    if (m->key.n > 0) axes += fmt::format(", n = {}", m->key.n);
    parts.push_back(fmt::format("{}: {}", m->key.benchmark, describe_figure(*m)));
    if (!axes.empty()) parts.back() += " (" + axes + ")";
  }
  return {with_unit_verdicts(
      (fastest.size() < candidates ? "Fastest " : "") + join(parts, "; ") + ".", run)};
}

std::vector<std::uint64_t> sizes_that_fit(std::vector<std::uint64_t> sizes, const Device& device) {
  const std::uint64_t most = std::max(sizes.front(), device.memory_bytes.value_or(UINT64_MAX) / 30);
  std::erase_if(sizes, [&](std::uint64_t n) { return n > most; });
  return sizes;
}

}  // namespace vecbench
