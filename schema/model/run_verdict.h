#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/finding.h"

// The answer of GET /runs/{id}/verdict, which says whether a run is good. It is never stored.
namespace vecbench {

// These are in order of precedence: a run has the highest rating of any of its checks.
enum class Rating : std::uint8_t { cant_tell, good, warning, bad };
constexpr auto names_of(Rating /*tag*/) {
  return std::to_array<std::string_view>({"cant_tell", "good", "warning", "bad"});
}

// One comparison of a figure, or one rule applied to a run.
struct RunCheck {
  std::string code;  // "history", "peers" or "expected" for a figure, or else a rule or a fault.
  Rating rating = Rating::cant_tell;
  std::string text;
  std::optional<double> reference;   // The figure that it was compared with.
  std::optional<double> change_pct;  // Negative means slower.
};

struct MeasurementVerdict {
  std::optional<std::int64_t> series_id;  // It is absent for another device's measurement.
  Rating rating = Rating::cant_tell;
  std::vector<RunCheck> checks;
};

struct RunVerdict {
  std::string run_id;
  Rating rating = Rating::cant_tell;
  std::string summary;
  std::vector<RunCheck> checks;                  // Those of the run as a whole.
  std::vector<MeasurementVerdict> measurements;  // In the run's order.
  std::vector<Finding> findings;                 // Those that the run is part of.
};

}  // namespace vecbench
