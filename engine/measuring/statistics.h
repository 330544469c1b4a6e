#pragma once

#include <span>

#include "schema/model/measurement.h"

// Statistics of timed samples. Each function that takes samples needs at least one.
namespace vecbench {

Timing summarise(std::span<const Milliseconds> samples);
Milliseconds median(std::span<const Milliseconds> samples);

// Returns half the width of the median's 95% confidence interval. It uses order statistics, so it
// assumes nothing of the distribution.
Milliseconds median_uncertainty(std::span<const Milliseconds> samples);

// Returns whether two figures differ by less than 1%, or by less than their samples can tell.
bool is_tie(const Measurement& a, const Measurement& b);

// These round to seven significant digits, which is all that a CUDA event's time has.
double rounded(double value);
inline Milliseconds rounded(Milliseconds time) { return Milliseconds(rounded(time.count())); }

// Returns the rounded rate in billions a second, which for bytes is GB/s.
inline double billions_per_second(std::uint64_t count, Milliseconds time) {
  return rounded(static_cast<double>(count) / Seconds(time).count() / 1e9);
}

}  // namespace vecbench
