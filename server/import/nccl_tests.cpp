#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "schema/model/tool_verdict.h"
#include "schema/util/hostlist.h"
#include "server/import/cuda_errors.h"
#include "server/import/nccl_log.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

// Imports the out-of-place bus bandwidth at the largest size of each nccl-tests output.
namespace vecbench::importing {
namespace nccl_tests {
namespace {

using Rows = std::vector<const NcclRow*>;

// Whether each rank has only a share of the buffer, as in an all-gather.
bool is_split(const NcclRow& row) {
  std::uint64_t bytes = 4;
  if (row.type.ends_with("int8") || row.type.starts_with("f8") || row.type.starts_with("fp8"))
    bytes = 1;
  if (row.type == "half" || row.type.ends_with("16")) bytes = 2;
  if (row.type == "double" || row.type.ends_with("64")) bytes = 8;
  return row.count > 0 && row.bytes / row.count >= 2 * bytes;
}

// Returns the collectives that print such a row, the likeliest first.
std::vector<std::string> candidates(const NcclOutput& output, const NcclRow& row) {
  // The tests of these two collectives never check the result in place.
  const bool is_exchange = row.out_of_place.check && !row.in_place.check && row.in_place.busbw;
  if (row.has_root && !row.op.empty()) return {"reduce"};
  if (row.has_root && !is_split(row)) return {"broadcast"};
  if (row.has_root) return {"gather_or_scatter", "gather", "scatter"};
  if (is_split(row)) {
    if (is_exchange) return {"alltoall"};
    if (!row.op.empty()) return {"reduce_scatter"};
    if (row.in_place.check) return {"all_gather", "alltoall", "hypercube"};
    return {"all_gather_or_alltoall", "all_gather", "alltoall", "hypercube"};
  }
  // An all-reduce's bus bandwidth is 2 (n - 1) / n times that of its algorithm.
  const bool has_equal_rates = row.out_of_place.algbw > 0.1 &&
                               row.out_of_place.algbw == row.out_of_place.busbw &&
                               output.ranks > 2 * output.groups.size();
  if (is_exchange || has_equal_rates || row.op.empty()) return {"sendrecv"};
  return {"all_reduce", "sendrecv"};
}

SeriesKey key_for(const NcclOutput& output, const NcclRow& row) {
  SeriesKey key{.benchmark = output.program, .variant = "busbw", .n = row.bytes};
  if (key.benchmark.empty()) {
    const std::vector<std::string> names = candidates(output, row);
    const bool fits_hint = std::ranges::count(names, output.command_hint) > 0;
    key.benchmark = fits_hint ? output.command_hint : names.front();
  }
  if (row.type != "float") key.params["type"] = json_text(row.type);
  if (!row.op.empty() && row.op != "sum") key.params["op"] = json_text(row.op);
  if (output.ranks > 0) key.params["ranks"] = json_text(output.ranks);
  if (output.groups.size() > 1) key.params["groups"] = json_text(output.groups.size());
  if (output.models.size() == 1) key.params["gpu"] = json_text(*output.models.begin());
  return key;
}

// Returns where the results were wrong, such as "67108864 bytes out of place".
std::vector<std::string> wrong_places(const NcclOutput& output, const Rows& rows) {
  std::vector<std::string> places;
  for (const NcclRow* row : rows) {
    if (!output.counts_wrong || places.size() >= 4) break;
    if (row->out_of_place.check > 0)
      places.push_back(fmt::format("{} bytes out of place", row->bytes));
    if (row->in_place.check > 0) places.push_back(fmt::format("{} bytes in place", row->bytes));
  }
  return places;
}

// Returns the row of the largest size or, of several, the one with the median rate.
const NcclRow& largest_of(Rows rows) {
  const std::uint64_t bytes = std::ranges::max(rows, {}, &NcclRow::bytes)->bytes;
  std::erase_if(rows, [&](const NcclRow* row) { return row->bytes != bytes; });
  std::ranges::sort(rows, {}, [](const NcclRow* row) { return row->out_of_place.busbw; });
  return *rows[rows.size() / 2];
}

Measurement figure_in(const NcclOutput& output, const NcclRow& row, const std::string& hosts) {
  Measurement m{.key = key_for(output, row),
                .value = row.out_of_place.busbw,
                .traits = collective_traits(row.bytes, output.hosts.size() < 2)};
  if (output.hosts.size() > 1) m.key.params["hosts"] = json_text(hosts);
  if (row.out_of_place.check && (output.counts_wrong || output.has_failed == false))
    m.verified = true;
  const auto add_detail = [&](const char* name, std::optional<double> value) {
    if (value) m.details[name] = json_text(*value);
  };
  add_detail("algbw", row.out_of_place.algbw);
  add_detail("in_place_busbw", row.in_place.busbw);
  add_detail("time_us", row.out_of_place.time_us);
  if (!output.nccl_version.empty()) m.details["nccl_version"] = json_text(output.nccl_version);
  return m;
}

std::string wrong_result_text(const NcclOutput& output, const Measurement& m,
                              const std::vector<std::string>& places, const std::string& hosts) {
  return fmt::format("nccl-tests' {}{} gave wrong values{}. It cannot say which {} at fault.",
                     m.key.benchmark, hosts.empty() ? "" : " on " + hosts,
                     places.empty() ? "" : " at " + join(places, ", "),
                     output.hosts.size() > 1 ? "host, GPU or link is" : "GPU or link is");
}

// The test gives wrong values on healthy GPUs then. See issues 190 and 356 of NVIDIA/nccl-tests.
bool has_hypercube_bug(const NcclOutput& output, const SeriesKey& key) {
  return key.benchmark == "hypercube" && output.gpus_per_thread > 1 &&
         std::max<std::uint64_t>(output.ranks, output.gpus_per_thread) > 2;
}

DraftRun draft_for(const NcclOutput& output, std::string host) {
  DraftRun draft = node_draft(std::move(host));
  if (output.hosts.size() > 1) draft.group_hosts.assign(output.hosts.begin(), output.hosts.end());
  draft.lacks_zone = true;
  draft.has_time = output.started_at.has_value();
  draft.run.started_at = output.started_at.value_or(Timestamp());
  draft.run.environment.cuda_driver = output.cuda_driver;
  return draft;
}

void add_figures(const NcclOutput& output, Run& run, ParsedRuns& parsed) {
  const std::string hosts = short_hostlist({output.hosts.begin(), output.hosts.end()});
  std::map<std::pair<std::string, std::string>, Rows> tables;
  Rows all;
  for (const NcclRow& row : output.rows) {
    tables[{row.type, row.op}].push_back(&row);
    all.push_back(&row);
  }
  const bool fails_all = output.has_failed == true && wrong_places(output, all).empty();
  for (const auto& [kind, rows] : tables) {
    const NcclRow& row = largest_of(rows);
    Measurement m = figure_in(output, row, hosts);
    // A size may be rounded down to a multiple of the ranks.
    const bool is_cut = !output.has_failed && row.bytes < output.max_bytes / 10 * 9;
    const std::vector<std::string> places = wrong_places(output, rows);
    const bool is_wrong = fails_all || !places.empty();
    if (is_wrong && has_hypercube_bug(output, m.key)) {
      parsed.skip(output.first_line,
                  "hypercube_perf fails by its own bug with several GPUs in a thread, which is no "
                  "pass and no fault. Run it with -g 1");
      continue;
    }
    if (is_wrong) {
      m.value.reset();
      m.verified = false;
      add_failure(run, ErrorCode::wrong_result, wrong_result_text(output, m, places, hosts));
    } else if (!(m.value > 0)) {
      parsed.skip(output.first_line, "its bus bandwidth is 0, as it is with a single rank");
      continue;
    } else if (is_cut) {
      m.verified.reset();
      m.notes.push_back({kNoPassNote, "The run did not finish."});
      parsed.skip(at_line(output.first_line,
                          fmt::format("the run did not finish, and ends at {} bytes.", row.bytes)));
    }
    parsed.add(run, std::move(m));
  }
}

// A failed call is most often the network's or a setting's doing. Only CUDA's uncorrectable errors,
// of memory or of NVLink, are the hardware's.
void add_crash(const NcclOutput& output, const Line& line, Run& own, ParsedRuns& parsed) {
  const std::string text(trim(line.text));
  if (!hardware_failure_in("nccl-tests", text)) {
    parsed.skip(at_line(line, "nccl-tests stopped, which shows no fault: " + printable(text)));
    return;
  }
  const std::vector<std::string_view> before =
      words(std::string_view(text).substr(0, text.find(": Test")));
  const std::string host(before.empty() ? "" : before.back());
  const bool is_elsewhere = output.hosts.size() > 1 && output.hosts.contains(host);
  add_failure(is_elsewhere ? parsed.add(draft_for(output, host)).run : own,
              ErrorCode::hardware_failure, "nccl-tests stopped: " + text);
}

void add_output(const NcclOutput& output, ParsedRuns& parsed) {
  if (output.rows.empty()) parsed.skip(output.first_line, "this run of nccl-tests has no results");
  DraftRun draft =
      draft_for(output, output.hosts.empty() ? "" : std::ranges::min(output.hosts, natural_less));
  add_figures(output, draft.run, parsed);
  for (const Line& line : output.crashes) add_crash(output, line, draft.run, parsed);
  if (!draft.run.measurements.empty() || draft.run.error) parsed.add(std::move(draft));
}

}  // namespace
}  // namespace nccl_tests

void read_nccl_tests(const InputFile& file, ParsedRuns& parsed) {
  for (const NcclOutput& output : find_nccl_outputs(file.lines))
    nccl_tests::add_output(output, parsed);
}

}  // namespace vecbench::importing
