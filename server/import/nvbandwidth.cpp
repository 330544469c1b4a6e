#include "server/import/nvbandwidth.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/util/ids.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

constexpr std::size_t kMaxGpus = 256;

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

// Every other test has one row, and a column for each GPU.
bool is_between_pairs(const NvbandwidthMatrix& matrix) {
  return matrix.test.starts_with("device_to_device");
}

// Returns why the matrix cannot be imported, or "" if it can.
std::string skip_reason(const NvbandwidthMatrix& matrix, std::size_t gpus) {
  if (!is_id(matrix.test)) return "that is not a test's name";
  if (matrix.test.starts_with("multinode")) return "it spans several nodes";
  if (matrix.rows.empty()) return "it has no figures";
  if (contains(matrix.description, "1 bandwidth") || contains(matrix.description, "2 bandwidth"))
    return "the total of its two directions is missing";
  if (!matrix.description.ends_with("(ns)") && !matrix.description.ends_with("(GB/s)"))
    return "its unit is unknown";
  const auto is_full = [&](const auto& row) { return row.size() == gpus; };
  if (matrix.rows.size() == (is_between_pairs(matrix) ? gpus : 1) &&
      std::ranges::all_of(matrix.rows, is_full))
    return "";
  return fmt::format("its figures are cut short, or do not fit the file's {} GPU{}", gpus,
                     gpus == 1 ? "" : "s");
}

void add_matrix(const NvbandwidthOutput& output, const NvbandwidthMatrix& matrix,
                std::span<DraftRun> gpus, ParsedRuns& parsed) {
  if (const std::string reason = skip_reason(matrix, gpus.size()); !reason.empty()) {
    parsed.skip(fmt::format("{} was left out: {}.", quote(matrix.test), reason));
    return;
  }
  const bool is_pairs = is_between_pairs(matrix);
  const bool is_latency = matrix.description.ends_with("(ns)");
  // A latency, even between GPUs, is set by the host's links.
  const bool uses_host = is_latency || contains(matrix.test, "host");
  const std::uint64_t mib = output.buffer_mib.value_or(default_buffer_mib(output.version));
  for (std::size_t cell = 0; cell < matrix.rows.size() * gpus.size(); ++cell) {
    const std::size_t row = cell / gpus.size();
    const std::size_t column = cell % gpus.size();
    const std::string& text = matrix.rows[row][column];
    const auto value = to_real(text);
    if (text == "N/A" || value == 0) continue;  // A GPU with itself, or with no link.
    if (!value || *value < 0) {
      parsed.skip(fmt::format("{} in {} is not a figure, and was left out.", quote(text),
                              printable(matrix.test)));
      continue;
    }
    Measurement m{.key = key_for(matrix)};
    if (is_pairs) m.key.variant += fmt::format("_peer{}", column);
    if (is_latency) {
      m.set_latency(Milliseconds(round_off(*value / 1e6)));
    } else {
      m.value = value;
      m.key.n = mib << 20U;
      if (!output.buffer_mib) {
        m.notes.push_back(
            {"n_inferred",
             fmt::format("nvbandwidth printed no size. Its default is {} MiB.", mib)});
      }
    }
    m.traits = uses_host ? FigureTraits{.depends_on_host = true} : memory_traits(m.key.n);
    parsed.add(gpus[is_pairs ? row : column].run, std::move(m));
  }
}

}  // namespace

void add_nvbandwidth(const NvbandwidthOutput& output, ParsedRuns& parsed) {
  std::vector<std::string> devices = output.devices;
  // An excerpt may lack the list.
  for (const NvbandwidthMatrix& matrix : output.matrices) {
    if (devices.empty() && !matrix.rows.empty()) devices.resize(matrix.rows.front().size());
  }
  if (devices.empty() || devices.size() > kMaxGpus) {
    parsed.skip("An output of nvbandwidth lists no GPUs of one node, and was left out.");
    return;
  }
  const std::size_t first = parsed.drafts.size();
  for (const std::string& device : devices) {
    const std::size_t address = std::min(device.rfind(" ("), device.size());
    DraftRun draft{
        .run = {.device = {.model = device.substr(0, address), .host = output.host},
                .environment = output.environment},
        .gpu_index = fmt::format("{}{}", parsed.drafts.size() - first, device.substr(address))};
    if (address < device.size() && device.ends_with(')'))
      draft.run.device.pci_address = device.substr(address + 2, device.size() - address - 3);
    if (!output.version.empty()) draft.run.labels["tool_version"] = output.version;
    parsed.add(std::move(draft));
  }
  for (const NvbandwidthMatrix& matrix : output.matrices) {
    add_matrix(output, matrix, std::span(parsed.drafts).subspan(first), parsed);
  }
}

}  // namespace vecbench::importing
