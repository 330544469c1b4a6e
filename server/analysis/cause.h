#pragma once

#include <array>
#include <optional>

#include "schema/model/finding.h"
#include "schema/model/run.h"
#include "server/analysis/temperature.h"

namespace vecbench::analysis {

// A setting that can explain a slowdown: its name in the API, and its name in a sentence.
struct Setting {
  const char* what;
  const char* in_words;
};
inline constexpr Setting kDriver{"driver", "the driver"};
inline constexpr Setting kVbios{"vbios", "the VBIOS"};
inline constexpr Setting kPowerLimit{"power_limit", "the power limit"};
inline constexpr Setting kEcc{"ecc", "ECC"};
inline constexpr Setting kKernel{"os", "the kernel"};
inline constexpr Setting kCudaDriver{"cuda_driver", "the driver's CUDA version"};
inline constexpr Setting kNccl{"nccl", "NCCL"};
// These change on many machines at once. A rollout may change several, so the likeliest is first.
inline constexpr std::array kFleetSettings = {kDriver, kVbios,      kPowerLimit, kEcc,
                                              kKernel, kCudaDriver, kNccl};

// Lists the settings and sensor readings that differ between two runs, as a finding's cause.
// Readings come from the measurement of `series`, if given. `before` is null if there is no earlier
// run. For a compute unit it also says which factors of the rate changed, and which held.
// `warming` replaces the two runs' temperatures, which miss a rise that came gradually.
Cause cause_between(const Run* before, const Run& after, const std::optional<SeriesKey>& series,
                    const std::optional<Warming>& warming = std::nullopt);

// Does the same for an outlier that is `loss_pct` slow from the run `first` on. It also lists
// that run's abnormal readings, each with what it should be as its `before`. Without an earlier
// run, it compares a compute unit's clock and work per cycle with their limits.
Cause cause_of_outlier(const Run* before, const Run& first, const SeriesKey& series,
                       double loss_pct);

// Whether a setting was seen to change, as opposed to being found away from its default.
bool was_changed(const Change& change);

}  // namespace vecbench::analysis
