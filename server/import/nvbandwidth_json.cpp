#include "server/import/nvbandwidth.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

// Reads "0: NVIDIA H100 80GB HBM3 (00000000:00:06): (node17)". Before 0.8 there is no host.
NvbandwidthGpu gpu_in_entry(std::string_view entry, std::size_t index) {
  if (auto process = nvbandwidth_process_in(entry)) return std::move(*process);
  NvbandwidthGpu gpu{.index = std::to_string(index)};
  const std::size_t colon = entry.find(':');
  if (all_digits(entry.substr(0, colon))) entry = trim(entry.substr(colon + 1));
  if (const std::size_t at = entry.rfind(": (");
      at != std::string_view::npos && entry.ends_with(')')) {
    gpu.host = entry.substr(at + 3, entry.size() - at - 4);
    entry = entry.substr(0, at);
  }
  gpu.name = entry;
  return gpu;
}

void add_test(const Json& test, NvbandwidthOutput& output, ParsedRuns& parsed) {
  NvbandwidthMatrix matrix{text_at(test, "name"), text_at(test, "bandwidth_description")};
  const std::string status = lower(text_at(test, "status"));
  if (status == "waived") {
    parsed.skip("Tests that nvbandwidth waived have no figures.");
    return;
  }
  if (status != "passed" || test.contains("error")) {
    if (test.contains("error")) output.errors.push_back(text_at(test, "error"));
    output.matrices.push_back(std::move(matrix));
    return;
  }
  for (const Json& row : test.value("bandwidth_matrix", Json::array())) {
    std::vector<std::string>& cells = matrix.rows.emplace_back();
    for (const Json& cell : row) cells.push_back(text_of(cell));
  }
  // Tests in both directions put three matrices in one: each direction's, then the total.
  const auto gpus = std::ssize(output.gpus);
  if (contains(matrix.description, " Total ") && std::ssize(matrix.rows) == 3 * gpus) {
    matrix.rows.erase(matrix.rows.begin(), matrix.rows.end() - gpus);
  }
  output.matrices.push_back(std::move(matrix));
}

}  // namespace

void read_nvbandwidth_json(const InputFile& file, ParsedRuns& parsed) {
  for (const Json& document : file.documents) {
    if (!document.contains("nvbandwidth") || !document.at("nvbandwidth").is_object()) continue;
    const Json& json = document.at("nvbandwidth");
    NvbandwidthOutput output{
        .version = text_at(json, "version"),
        .environment = {.cuda_runtime = cuda_version_of(text_at(json, "CUDA Runtime Version"))}};
    if (std::string driver = text_at(json, "Driver Version"); !driver.empty())
      output.environment.driver = std::move(driver);
    if (json.contains("error")) output.errors.push_back(text_at(json, "error"));
    for (const Json& entry : json.value("GPU Device list", Json::array()))
      output.gpus.push_back(gpu_in_entry(text_of(entry), output.gpus.size()));
    for (const Json& test : json.value("testcases", Json::array())) add_test(test, output, parsed);
    add_nvbandwidth(output, parsed);
  }
}

}  // namespace vecbench::importing
