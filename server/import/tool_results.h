#pragma once

#include "server/import/readers.h"

// Helpers for the readers of tools that report figures in their own units, and give verdicts.
namespace vecbench::importing {

// The properties of the kinds of figure that these tools share. Their runs are less controlled than
// vecbench's own, so the smallest regression is larger.
inline constexpr FigureTraits kArithmeticTraits{
    .min_effect_pct = 5, .outlier_pct = 10, .noise_pct = 1.5};
// A copy from the other NUMA node can be a third slower, while a faulty link halves the rate.
inline constexpr FigureTraits kHostLinkTraits{
    .min_effect_pct = 10, .outlier_pct = 30, .depends_on_host = true};
// A slower program is seldom a sick card.
inline constexpr FigureTraits kProgramTraits{
    .min_effect_pct = 5, .noise_pct = 3, .varies_widely = true, .affects_health = false};

// Returns the properties of a collective's bus bandwidth. One that may have crossed the network
// says little about any one host.
FigureTraits collective_traits(std::uint64_t bytes, bool is_within_host);

// Returns the field, or null if there is none or the value is no object.
const Json& json_at(const Json& object, const char* name);

// Returns a value for `params` or `details`.
JsonText json_text(const Json& value);

// Returns a host list like "gpu[01-04,07],login" that is short enough for `params`.
std::string short_hostlist(std::vector<std::string> hosts);

// Returns a draft for what belongs to a whole host, whose name may be empty.
DraftRun node_draft(std::string host);

// Sets or extends the run's error. A hardware failure's code outranks that of a wrong result,
// which also needs a measurement that is not verified.
void add_failure(Run& run, ErrorCode code, std::string_view detail);

// Parses a date and a time of day as `date` and strftime print them, with any zone. Without a zone
// it is UTC. Returns nothing for a spelling or a zone that it cannot be sure of.
std::optional<Timestamp> printed_time(std::string_view text);

}  // namespace vecbench::importing
