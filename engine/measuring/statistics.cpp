#include "engine/measuring/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "schema/util/numbers.h"
#include "schema/util/quantile.h"

namespace vecbench {
namespace {

std::vector<double> counts_of(std::span<const Milliseconds> samples) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), &Milliseconds::count);
  return values;
}

}  // namespace

Timing summarise(std::span<const Milliseconds> samples) {
  std::vector<double> values = counts_of(samples);
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  Timing timing{.median = Milliseconds(rounded(median(values))),
                .min = Milliseconds(values.front()),
                .max = Milliseconds(values.back()),
                .mean = Milliseconds(rounded(mean)),
                .p95 = Milliseconds(rounded(quantile(values, 0.95)))};
  if (values.size() > 1 && mean > 0) {
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    timing.noise = rounded(std::sqrt(squares / (count - 1)) / mean);
  }
  return timing;
}

Milliseconds median(std::span<const Milliseconds> samples) {
  return Milliseconds(median(counts_of(samples)));
}

Milliseconds median_uncertainty(std::span<const Milliseconds> samples) {
  const std::vector<double> values = counts_of(samples);
  // The count below the true median is binomial: its share has a deviation of 0.5 / sqrt(count).
  const double reach = std::min(0.5, 1.96 * 0.5 / std::sqrt(static_cast<double>(values.size())));
  return Milliseconds(quantile(values, 0.5 + reach) - quantile(values, 0.5 - reach)) / 2;
}

bool is_tie(const Measurement& a, const Measurement& b) {
  const auto uncertainty = [](const Measurement& m) {
    return m.samples.empty() ? 0 : median_uncertainty(m.samples) / median(m.samples);
  };
  const auto [low, high] = std::minmax({a.value.value_or(0), b.value.value_or(0)});
  return high - low <= high * std::max(0.01, std::hypot(uncertainty(a), uncertainty(b)));
}

double rounded(double value) { return to_digits(value, 7); }

}  // namespace vecbench
