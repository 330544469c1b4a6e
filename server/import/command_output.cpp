#include "server/import/command_output.h"

#include "schema/codec/posted_runs.h"
#include "server/import/input_file.h"

namespace vecbench {
namespace {

// Returns the measurements of all lists in the text, or null if it has no list. A whole run, which
// has a device, is left to the importers.
Json listed_measurements(std::string_view text) {
  const importing::InputFile file(text, std::nullopt);
  Json all;
  for (const Json& document : file.documents) {
    if (!document.contains("measurements")) continue;
    if (document.contains("device") && document.at("device").is_object()) continue;
    const Json& list = document.at("measurements");
    if (!list.is_array()) throw invalid("measurements", "must be a list.");
    if (all.is_null()) all = Json::array();
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

}  // namespace

Imported read_command_output(std::string_view output, const ImportOptions& options,
                             const Device& subject) {
  Json measurements = listed_measurements(output);
  // A logger may put a prefix before the list, and an earlier line may only look like JSON.
  if (const std::size_t start = output.find(R"({"measurements")");
      measurements.is_null() && start != std::string_view::npos)
    measurements = listed_measurements(output.substr(start));
  if (measurements.is_null()) return import_runs(output, options);

  // Only the figures are taken, and placeholders get them through validation.
  const Json document = {{"id", "unnamed"},
                         {"started_at", format_time(options.started_at.value_or(now()))},
                         {"device", {{"id", subject.id}, {"kind", "node"}}},
                         {"measurements", std::move(measurements)}};
  return {.runs = {read_run(document, "", DeviceNames::optional)}};
}

}  // namespace vecbench
