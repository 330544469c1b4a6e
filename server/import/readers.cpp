#include "server/import/readers.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/codec/json.h"
#include "schema/util/text.h"

namespace vecbench::importing {
namespace {

constexpr std::size_t kMaxBytes = 32'000'000;
constexpr std::size_t kMaxSkipped = 10'000;

}  // namespace

DraftRun& ParsedRuns::add(DraftRun draft) {
  count(to_json(draft.run) + draft.gpu_index + join(draft.group_hosts, " "));
  return drafts.emplace_back(std::move(draft));
}

Measurement& ParsedRuns::add(Run& run, Measurement measurement) {
  count(to_json(measurement));
  return run.measurements.emplace_back(std::move(measurement));
}

void ParsedRuns::skip(const std::string& message) {
  if (skipped.size() < kMaxSkipped) skipped.push_back(message.substr(0, 1000));
}

void ParsedRuns::skip(const Line& line, std::string_view reason) {
  skip(at_line(line, fmt::format("left out, since {}.", reason)));
}

void ParsedRuns::skip_other_columns(const Table& table, const std::vector<Column>& known) {
  for (std::size_t i = 0; i < table.slugs.size(); ++i) {
    if (!table.slugs[i].empty() && std::ranges::count(known, i) == 0)
      skip(fmt::format("The column {} is unknown, and was left out.", quote(table.header[i])));
  }
}

void ParsedRuns::count(const std::string& json) {
  bytes_ += json.size();
  if (bytes_ <= kMaxBytes) return;
  throw Problem(ProblemKind::too_large,
                fmt::format("The file's results come to more than {} as runs. Import it in parts.",
                            format_bytes(kMaxBytes)));
}

}  // namespace vecbench::importing
