#include "server/import/nvbandwidth.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "schema/util/ids.h"
#include "server/import/cuda_errors.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

constexpr std::size_t kMaxGpus = 256;
// The cells of a rack's matrices would exceed the size of an import. Its links pass through
// switches, so some of each GPU's links show as much as all of them.
constexpr std::size_t kMostLinksOfGpu = 32;
// In GB/s. PCIe stays under this even in both directions, and so do the meshes of older NVLink.
constexpr double kFastestUnequalLinks = 150;

// nvbandwidth's default buffer grew in version 0.7.
std::uint64_t default_buffer_mib(std::string_view version) {
  const std::vector<std::string> parts = split(after_prefix(version, "v").value_or(version), '.');
  const bool is_old = parts.size() > 1 && parts[0] == "0" && to_count(parts[1]).value_or(7) < 7;
  return is_old ? 64 : 512;
}

// device_to_host_memcpy_ce is d2h by the copy engine. Other tests keep their names:
// device_local_copy is not our copy, since it counts each byte once.
SeriesKey key_for(const NvbandwidthMatrix& matrix) {
  SeriesKey key{.benchmark = matrix.test, .variant = "default", .dtype = "u8"};
  std::string& name = key.benchmark;
  if (name.ends_with("_ce") || name.ends_with("_sm")) {
    key.variant = name.substr(name.size() - 2);
    name.resize(name.size() - 3);
  }
  if (const auto at = name.find("_memcpy"); at != std::string::npos) name.erase(at, 7);
  if (name == "host_to_device") name = "h2d";
  if (name == "device_to_host") name = "d2h";
  if (contains(matrix.description, " Total ")) name += "_total";
  return key;
}

bool is_bisection(const NvbandwidthMatrix& matrix) { return contains(matrix.test, "bisect"); }

// Every other test has one row, and a column for each GPU.
bool is_between_pairs(const NvbandwidthMatrix& matrix) {
  return contains(matrix.test, "device_to_device") || is_bisection(matrix);
}

// A bisection has one figure for each GPU, of its copy to the GPU that is half of the list away.
NvbandwidthMatrix with_column_for_each_gpu(NvbandwidthMatrix matrix, std::size_t gpus) {
  if (!is_bisection(matrix) || matrix.rows.size() != gpus) return matrix;
  matrix.description += " (GB/s)";
  for (std::size_t i = 0; i < gpus; ++i) {
    if (matrix.rows[i].size() != 1) continue;
    std::vector<std::string> row(gpus, "N/A");
    row[(i + (gpus / 2)) % gpus] = matrix.rows[i].front();
    matrix.rows[i] = std::move(row);
  }
  return matrix;
}

// Returns why the matrix cannot be imported, or "" if it can.
std::string skip_reason(const NvbandwidthMatrix& matrix, std::size_t gpus) {
  if (!is_id(matrix.test)) return "that is not a test's name";
  if (matrix.rows.empty()) return "it has no figures";
  if (contains(matrix.description, "1 bandwidth") || contains(matrix.description, "2 bandwidth"))
    return "the total of its two directions is missing";
  if (contains(matrix.test, "all_to_all")) return "it is a sum over all GPUs";
  const auto is_full = [&](const auto& row) { return row.size() == gpus; };
  if (matrix.rows.size() != (is_between_pairs(matrix) ? gpus : 1) ||
      !std::ranges::all_of(matrix.rows, is_full)) {
    return fmt::format("its figures are cut short, or do not fit the file's {} GPU{}", gpus,
                       gpus == 1 ? "" : "s");
  }
  const bool has_unit =
      matrix.description.ends_with("(ns)") || matrix.description.ends_with("(GB/s)");
  return has_unit ? "" : "its unit is unknown";
}

// Whether most links are so fast that a switch, or NVLink between every two GPUs, must join them.
// Otherwise a link's speed depends on where its GPUs sit in the host.
bool has_equal_links(const NvbandwidthMatrix& matrix) {
  std::size_t links = 0;
  std::size_t fast = 0;
  for (const std::vector<std::string>& row : matrix.rows) {
    for (const std::string& cell : row) {
      const double value = to_real(cell).value_or(0);
      links += value > 0 ? 1 : 0;
      fast += value > kFastestUnequalLinks ? 1 : 0;
    }
  }
  return 2 * fast >= links;
}

std::uint64_t buffer_mib_of(const NvbandwidthOutput& output) {
  return output.buffer_mib.value_or(default_buffer_mib(output.version));
}

// Returns what the measurements of all the matrix's cells have in common.
Measurement measurement_like(const NvbandwidthOutput& output, const NvbandwidthMatrix& matrix) {
  Measurement m{.key = key_for(matrix), .traits = {.depends_on_host = true}};
  // A latency, even between GPUs, is set by the host's links.
  if (matrix.description.ends_with("(ns)")) return m;
  const std::uint64_t mib = buffer_mib_of(output);
  m.key.n = mib << 20U;
  if (!output.buffer_mib) {
    m.notes.push_back(
        {"n_inferred", fmt::format("nvbandwidth printed no size. Its default is {} MiB.", mib)});
  }
  if (!contains(matrix.test, "host") && (!is_between_pairs(matrix) || has_equal_links(matrix)))
    m.traits = memory_traits(m.key.n);
  return m;
}

// Returns the cell's figure, unless it is that of a GPU with itself, or with one that has no link.
std::optional<double> figure_in_cell(const NvbandwidthMatrix& matrix, const std::string& text,
                                     ParsedRuns& parsed) {
  const auto value = to_real(text);
  if (value > 0) return value;
  if (text != "N/A" && value != 0) {
    parsed.skip(fmt::format("{} in {} is not a figure, and was left out.", quote(text),
                            printable(matrix.test)));
  }
  return std::nullopt;
}

void add_matrix(const NvbandwidthOutput& output, const NvbandwidthMatrix& matrix,
                std::span<DraftRun> gpus, ParsedRuns& parsed) {
  if (const std::string reason = skip_reason(matrix, gpus.size()); !reason.empty()) {
    parsed.skip(fmt::format("{} was left out: {}.", quote(matrix.test), reason));
    return;
  }
  const bool is_pairs = is_between_pairs(matrix);
  const std::size_t stride =
      is_pairs && !is_bisection(matrix) ? ((gpus.size() - 1) / kMostLinksOfGpu) + 1 : 1;
  if (stride > 1) parsed.skip(fmt::format("Of each GPU's links, one in {} was kept.", stride));
  const Measurement like = measurement_like(output, matrix);
  for (std::size_t cell = 0; cell < matrix.rows.size() * gpus.size(); ++cell) {
    const std::size_t row = cell / gpus.size();
    const std::size_t column = cell % gpus.size();
    const auto value = figure_in_cell(matrix, matrix.rows[row][column], parsed);
    if (!value || (row + column) % stride != 0) continue;
    Measurement m = like;
    m.value = value;
    if (matrix.description.ends_with("(ns)")) m.set_latency(Milliseconds(round_off(*value / 1e6)));
    if (is_pairs) {
      m.key.variant += fmt::format("_peer{}", column);
      m.details["gpu"].text = std::to_string(row);
      m.details["gpus"].text = std::to_string(gpus.size());
    }
    parsed.add(gpus[is_pairs ? row : column].run, std::move(m));
  }
}

// Under MPI, only the first process runs the tests within a node, on the GPUs of its host.
std::span<DraftRun> gpus_in_test(const NvbandwidthMatrix& matrix, std::span<DraftRun> gpus) {
  if (matrix.test.starts_with("multinode")) return gpus;
  return {gpus.begin(), std::ranges::find_if(gpus, [&](const DraftRun& each) {
            return each.run.device.host != gpus.front().run.device.host;
          })};
}

DraftRun draft_on(const NvbandwidthOutput& output, Device device) {
  DraftRun draft{.run = {.device = std::move(device), .environment = output.environment}};
  if (!output.version.empty()) draft.run.labels["tool_version"] = output.version;
  return draft;
}

DraftRun gpu_draft(const NvbandwidthOutput& output, const NvbandwidthGpu& gpu) {
  const std::size_t at = std::min(gpu.name.rfind(" ("), gpu.name.size());
  const std::string address = gpu.name.substr(at);
  DraftRun draft = draft_on(output, {.model = gpu.name.substr(0, at), .host = gpu.host});
  if (address.ends_with(')')) draft.run.device.pci_address = address.substr(2, address.size() - 3);
  draft.gpu_index = gpu.index + address;
  return draft;
}

// Returns the last test, unless it has figures, since the error cannot then be of that one.
NvbandwidthMatrix failed_test(const NvbandwidthOutput& output) {
  const bool is_known = !output.matrices.empty() && output.matrices.back().rows.empty() &&
                        is_id(output.matrices.back().test);
  return is_known ? output.matrices.back() : NvbandwidthMatrix{"unnamed_test"};
}

// Returns the failure that the output's errors show. Other errors say only that a test did not run.
std::optional<JobError> failure_of(const NvbandwidthOutput& output, ParsedRuns& parsed) {
  if (std::ranges::any_of(output.errors, is_failed_pattern_check)) {
    return JobError{
        ErrorCode::wrong_result,
        fmt::format("A copy in nvbandwidth's {} gave wrong data.", failed_test(output).test)};
  }
  for (const std::string& error : output.errors) {
    if (auto failure = hardware_failure_in("nvbandwidth", error)) return failure;
    parsed.skip(fmt::format("nvbandwidth says {}.", quote(error)));
  }
  return std::nullopt;
}

// Under MPI an error ends in " on tray02, rank = 3". Any other is taken to be on the first host.
std::string host_of_failure(const NvbandwidthOutput& output) {
  const std::string errors = join(output.errors, "\n");
  const auto named = std::ranges::find_if(output.gpus, [&](const NvbandwidthGpu& gpu) {
    return contains(errors, fmt::format(" on {}, rank", gpu.host));
  });
  if (named != output.gpus.end()) return named->host;
  return output.gpus.empty() ? "" : output.gpus.front().host;
}

void add_nvbandwidth_failure(const NvbandwidthOutput& output, JobError failure, std::size_t gpus,
                             ParsedRuns& parsed) {
  if (gpus != 1) {
    failure.detail += " The log does not show which GPU.";
    parsed.add(draft_on(output, {.kind = DeviceKind::node, .host = host_of_failure(output)}));
  }
  Run& run = parsed.drafts.back().run;
  if (failure.code == ErrorCode::wrong_result) {
    Measurement m = measurement_like(output, failed_test(output));
    m.verified = false;
    parsed.add(run, std::move(m));
  }
  run.error = std::move(failure);
}

// Returns the row of the run's GPU, if it measured any link.
std::optional<std::uint64_t> row_of_run(const Run& run) {
  for (const Measurement& m : run.measurements) {
    if (m.details.contains("gpu")) return to_count(m.details.at("gpu").text);
  }
  return std::nullopt;
}

void name_peers_among(const std::map<std::uint64_t, Run*>& rows) {
  for (const auto& [row, run] : rows) {
    for (Measurement& m : run->measurements) {
      const std::string& variant = m.key.variant;
      const auto column = to_count(variant.substr(variant.find_last_not_of("0123456789") + 1));
      if (m.details.contains("gpu") && column && rows.contains(*column))
        m.details["peer"].text = Json(rows.at(*column)->device.id).dump();
    }
  }
}

}  // namespace

std::optional<NvbandwidthGpu> nvbandwidth_process_in(std::string_view text) {
  constexpr std::string_view kDevice = "): device ";
  const std::size_t host = text.find(" (");
  const std::size_t device = text.find(kDevice);
  if (!text.starts_with("Process ") || device == std::string_view::npos || host > device)
    return std::nullopt;
  const std::string_view rest = text.substr(device + kDevice.size());
  const std::size_t colon = rest.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  return NvbandwidthGpu{std::string(trim(rest.substr(colon + 1))),
                        std::string(text.substr(host + 2, device - host - 2)),
                        std::string(rest.substr(0, colon))};
}

bool is_failed_pattern_check(std::string_view message) {
  // The first goes to stdout and the second to stderr, and a log may have either alone.
  return contains(message, "Invalid value when checking the pattern") ||
         contains(message, "ASSERT in expression h_errorFlag == 0");
}

void add_nvbandwidth(const NvbandwidthOutput& output, ParsedRuns& parsed) {
  std::vector<NvbandwidthGpu> gpus = output.gpus;
  // An excerpt may lack the list.
  for (const NvbandwidthMatrix& matrix : output.matrices) {
    if (!gpus.empty() || matrix.rows.empty()) continue;
    for (std::size_t i = 0; i < matrix.rows.front().size(); ++i)
      gpus.push_back({.index = std::to_string(i)});
  }
  const auto failure = failure_of(output, parsed);
  if (gpus.empty() || gpus.size() > kMaxGpus) {
    parsed.skip(fmt::format("An output of nvbandwidth lists no GPUs, or over {}.", kMaxGpus));
    if (failure) add_nvbandwidth_failure(output, *failure, 0, parsed);
    return;
  }
  for (const NvbandwidthGpu& gpu : gpus) parsed.add(gpu_draft(output, gpu));
  for (const NvbandwidthMatrix& matrix : output.matrices) {
    if (failure && matrix.rows.empty() && &matrix == &output.matrices.back()) continue;
    add_matrix(output, with_column_for_each_gpu(matrix, gpus.size()),
               gpus_in_test(matrix, std::span(parsed.drafts).last(gpus.size())), parsed);
  }
  if (failure) add_nvbandwidth_failure(output, *failure, gpus.size(), parsed);
}

void name_link_peers(std::span<Run> runs) {
  std::map<std::uint64_t, Run*> rows;  // The runs of one output.
  for (Run& run : runs) {
    const auto row = row_of_run(run);
    if (!row) continue;
    if (!rows.empty() && *row <= rows.rbegin()->first) name_peers_among(std::exchange(rows, {}));
    rows.emplace(*row, &run);
  }
  name_peers_among(rows);
}

}  // namespace vecbench::importing
