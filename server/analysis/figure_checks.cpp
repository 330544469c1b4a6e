#include "server/analysis/figure_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/analysis/expected.h"
#include "server/analysis/intermittent.h"
#include "server/analysis/plausibility.h"
#include "server/analysis/robust_statistics.h"
#include "server/analysis/rules.h"

namespace vecbench::analysis {
namespace {

// A single run is slow from this many standard deviations, as an unconfirmed change is.
constexpr double kSingleRunSigmas = 4;

// Compares one figure with references, which are speeds: see speed.h.
class FigureChecker {
 public:
  FigureChecker(const RunContext& context, const Measurement& m, const SeriesEvidence& series)
      : context_(context),
        m_(m),
        series_(series),
        scale_(m.key),
        seen_{scale_.speed(m.value.value_or(1)),
              plausible_temperature(m.telemetry ? m.telemetry->temperature_c : std::nullopt)} {
    for (const Finding& each : context.findings) {
      if (each.series_id == series.id && each.first_seen_at <= context.run.started_at)
        slowdowns_.push_back(&each);
    }
  }

  [[nodiscard]] RunCheck against_history() const {
    constexpr const char* kWords = "its baseline at that time";
    if (const auto found = reference_of_finding("history"))
      return compare("history", kWords, *found);
    const std::optional<Baseline> baseline = past_baseline();
    if (!baseline) return {"history", Rating::cant_tell, "Too few earlier runs for a baseline."};
    const double least = log_drop(min_effect_of(m_.key, m_.traits, context_.policy));
    const double margin = std::max(least, kSingleRunSigmas * baseline->noise);
    const double allowance = baseline->heat.allowance_at(seen_.celsius);
    RunCheck check = compare("history", kWords, {baseline->centre, margin + allowance});
    if (check.rating == Rating::good && seen_.speed < baseline->centre + margin &&
        margin > std::max(least, log_drop(context_.policy.failing_pct))) {
      check.rating = Rating::cant_tell;
      check.text += " The earlier runs are too few or too varied to rule out a loss.";
    }
    return check;
  }

  [[nodiscard]] RunCheck against_peers() const {
    if (const auto found = reference_of_finding("peers"))
      return compare("peers", "its peers", *found);
    if (!series_.peers) return {"peers", Rating::cant_tell, "Too few peers to compare with."};
    const std::string words = series_.peer_count == 1
                                  ? "its peer now"
                                  : fmt::format("its {} peers now", series_.peer_count);
    RunCheck check = compare("peers", words, *series_.peers);
    // Only the peers' present level is kept, and a new driver may have moved it.
    if (series_.newest_at - context_.run.started_at > context_.policy.stale_after) {
      check.rating = Rating::cant_tell;
      check.text += " They may have changed since this run.";
    } else if (seen_.speed > series_.peers->speed + series_.peers->margin) {
      check.rating = Rating::cant_tell;  // Peers that are far behind are no evidence of health.
    }
    return check;
  }

  [[nodiscard]] RunCheck against_model() const {
    const Device& device = context_.device;
    const Policy& policy = context_.policy;
    const Expectation* expected = expectation_for(device, policy);
    if (expected != nullptr && m_.traits.near_peak && m_.key.unit == kBandwidthUnit) {
      const double figure = device.peak_gb_per_s.value_or(0) * expected->percent_of_peak / 100;
      return compare("expected", "what this model reaches",
                     {scale_.speed(figure), expectation_margin(policy)});
    }
    const RuleSettings settings =
        settings_of(*find_rule(kPeakBandwidthRule), context_.labels, policy);
    const auto minimum = minimum_bandwidth(device, m_.key, m_.traits, settings, policy);
    if (minimum && m_.key.unit == kBandwidthUnit && m_.value < minimum) {
      RunCheck check =
          compare("expected", "the least for its theoretical peak", {scale_.speed(*minimum)});
      // Nobody knows what this model reaches, so the size of the gap says little.
      check.rating = settings.health == HealthStatus::failing ? Rating::bad : Rating::warning;
      return check;
    }
    return {"expected", Rating::cant_tell,
            "No figure is expected of this model in this benchmark."};
  }

 private:
  // A slowdown that the run lies in has recorded what it was compared with.
  [[nodiscard]] std::optional<PeerReference> reference_of_finding(const char* against) const {
    for (const Finding* each : slowdowns_) {
      const Evidence& evidence = each->evidence;
      if (evidence.against != against || !evidence.baseline || !evidence.level ||
          !is_during(context_.run, *each))
        continue;
      const Baseline from = baseline_of(evidence);
      const double depth = from.centre - scale_.speed(*evidence.level);
      const double least = log_drop(min_effect_of(m_.key, m_.traits, context_.policy));
      return PeerReference{from.centre, least_slow_drop(from.noise, depth, least)};
    }
    return std::nullopt;
  }

  [[nodiscard]] Baseline baseline_of(const Evidence& evidence) const {
    return {.centre = scale_.speed(evidence.baseline.value_or(1)),
            .noise = std::log1p(evidence.noise_pct.value_or(0) / 100)};
  }

  // The runs in a regression are no baseline. Once it is accepted, those before it are none.
  [[nodiscard]] std::optional<Baseline> past_baseline() const {
    auto runs = series_.earlier;
    std::optional<Baseline> recorded;  // That of a regression which hides the older runs.
    for (const Finding* each : slowdowns_) {
      if (each->kind != FindingKind::regression) continue;
      const bool is_new_level =
          each->state == FindingState::accepted && each->evidence.shape != "intermittent";
      if (is_new_level) recorded.reset();
      if (!is_new_level && !recorded && !runs.empty() &&
          each->first_seen_at <= runs.front().first && runs.front().first <= each->last_seen_at)
        recorded = baseline_of(each->evidence);
      std::erase_if(runs, [&](const auto& run) {
        if (is_new_level) return run.first < each->first_seen_at;
        return run.first >= each->first_seen_at && run.first <= each->last_seen_at;
      });
    }
    if (recorded && runs.size() < kRunsInPastBaseline / 2) return recorded;
    Segment segment;
    for (const auto& [time, run] : runs)
      segment.add({run.speed, plausible_temperature(run.celsius)});
    segment.add(seen_);
    return segment.baseline();
  }

  [[nodiscard]] RunCheck compare(const char* code, const std::string& words,
                                 const PeerReference& reference) const {
    const double change = change_pct(seen_.speed - reference.speed);
    const bool is_slow = seen_.speed < reference.limit();
    const std::string figure = format_speed(m_.key, reference.speed);
    RunCheck check{code, Rating::good, "", scale_.figure(reference.speed), change};
    if (!is_slow && seen_.speed <= reference.speed + reference.margin) {
      check.text =
          fmt::format("Within {:.1f}% of {}, {}.", std::max(std::abs(change), 0.1), words, figure);
      return check;
    }
    check.text = fmt::format("{:.1f}% {} than {}, {}.", std::abs(change),
                             is_slow ? "slower" : "faster", words, figure);
    if (!is_slow) return check;
    check.rating = Rating::warning;
    if (!slowdowns_.empty() && slowdowns_.back()->state == FindingState::accepted &&
        seen_.speed >= accepted_speed() - reference.margin) {
      check.text += " That level was accepted.";
    } else if (may_be_contended(context_.run, m_.key, m_.traits)) {
      check.text += " Other work may be the cause.";
    } else if (change <= -context_.policy.failing_pct) {
      check.rating = Rating::bad;
    }
    return check;
  }

  [[nodiscard]] double accepted_speed() const {
    return scale_.speed(slowdowns_.back()->evidence.level.value_or(1));
  }

  const RunContext& context_;
  const Measurement& m_;
  const SeriesEvidence& series_;
  SpeedScale scale_;
  RunSpeed seen_;
  std::vector<const Finding*> slowdowns_;  // Those of the series that had begun, oldest first.
};

std::optional<std::string> why_not_judged(const RunContext& context, const Measurement& m) {
  if (context.run.excluded) return "The run is excluded.";
  if (m.is_wrong()) return "A wrong result has no speed to judge.";
  if (is_disturbed(context.run, m)) return "Other work may have lowered the figure.";
  if (!is_eligible(context.run, m)) return "There is no figure.";
  return why_implausible(context.device, m.key, m.value.value_or(0));
}

}  // namespace

bool is_during(const Run& run, const Finding& finding) {
  // A finding on readings is dated by the end of its runs.
  const bool is_by_end = reading_rule_of(finding) != nullptr;
  const Timestamp at = is_by_end ? run.finished_at.value_or(run.started_at) : run.started_at;
  return finding.first_seen_at <= at && at <= finding.last_seen_at;
}

std::vector<RunCheck> check_figure(const RunContext& context, const Measurement& m,
                                   const SeriesEvidence& series) {
  if (auto reason = why_not_judged(context, m))
    return {RunCheck{"not_counted", Rating::cant_tell, std::move(*reason)}};
  const FigureChecker checker(context, m, series);
  return {checker.against_history(), checker.against_peers(), checker.against_model()};
}

}  // namespace vecbench::analysis
