#include <algorithm>
#include <utility>

#include "server/import/nvbandwidth.h"
#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

// nvbandwidth prints no buffer size, but a log may show the command: "$ ./nvbandwidth -b 1024".
std::optional<std::uint64_t> buffer_mib_in(const std::vector<std::string_view>& command) {
  for (std::size_t i = 0; i < command.size(); ++i) {
    auto value = after_prefix(command[i], "--bufferSize=");
    if (!value) value = after_prefix(command[i], "-b");
    if ((value == "" || command[i] == "--bufferSize") && i + 1 < command.size())
      value = command[i + 1];
    const std::uint64_t mib = to_count(value.value_or("")).value_or(0);
    if (mib > 0 && mib < (1U << 30U)) return mib;
  }
  return std::nullopt;
}

// Returns the name in "Running host_to_device_memcpy_ce."
std::optional<std::string_view> test_in(const std::vector<std::string_view>& parts) {
  if (parts.size() != 2 || parts[0] != "Running" || !parts[1].ends_with('.')) return std::nullopt;
  const std::string_view name = parts[1].substr(0, parts[1].size() - 1);
  if (!contains(name, "_memcpy") && !contains(name, "_latency") && !contains(name, "_copy") &&
      !name.ends_with("_ce") && !name.ends_with("_sm") && !name.ends_with("_tma") &&
      !name.starts_with("multinode_"))
    return std::nullopt;
  return name;
}

// Whether the line is the one above a test's matrix.
bool is_description(std::string_view text) {
  if (text.starts_with("Bisect ")) return true;
  return text.ends_with(')') && (contains(text, "(column)") || contains(lower(text), "latency"));
}

// Whether one of the file's JSON documents tells of a failed check, which is then printed as text
// too.
bool has_failure_in_json(const InputFile& file) {
  return std::ranges::any_of(file.documents, [](const Json& document) {
    return document.contains("nvbandwidth") && is_failed_pattern_check(document.dump());
  });
}

class NvbandwidthParser {
 public:
  NvbandwidthParser(ParsedRuns& parsed, bool has_failure_in_json)
      : parsed_(parsed), has_failure_in_json_(has_failure_in_json) {}

  void read(const Line& line) {
    const std::string_view text = trim(line.text);
    const std::vector<std::string_view> parts = words(text);
    if (const auto version = after_prefix(text, "nvbandwidth Version:")) {
      // An error before the first banner is that output's, from a log that has stderr first.
      const auto errors =
          is_in_output() ? std::vector<std::string>() : std::exchange(output_.errors, {});
      end_output();
      output_.version = *version;
      output_.errors = errors;
    } else if (is_failed_pattern_check(text)) {
      if (is_in_output() || !has_failure_in_json_) output_.errors.emplace_back(text);
    } else if (is_in_output() && contains(text, " in expression ")) {
      output_.errors.emplace_back(text);
    } else if (std::ranges::any_of(parts,
                                   [](auto part) { return part.ends_with("nvbandwidth"); })) {
      next_buffer_mib_ = buffer_mib_in(parts);
    } else if (const auto test = test_in(parts)) {
      output_.matrices.push_back({std::string(*test)});
      in_matrix_ = false;
    } else if (!output_.matrices.empty()) {
      read_test(text, parts);
    } else if (!output_.version.empty()) {
      read_banner(text, parts);
    }
    if (!output_.version.empty() && after_prefix(text, "Waived")) {
      parsed_.skip("Tests that nvbandwidth waived have no figures.");
    }
  }

  void end_output() {
    if (is_in_output() || !output_.errors.empty()) add_nvbandwidth(output_, parsed_);
    output_ = {.buffer_mib = std::exchange(next_buffer_mib_, std::nullopt)};
    previous_ = {};
  }

 private:
  [[nodiscard]] bool is_in_output() const {
    return !output_.version.empty() || !output_.matrices.empty();
  }

  void read_banner(std::string_view text, const std::vector<std::string_view>& parts) {
    // In newer versions the number is in brackets: "12.8 (12080)".
    if (after_prefix(text, "CUDA Runtime Version:"))
      output_.environment.cuda_runtime = cuda_version_of(slug(parts.back()));
    if (const auto version = after_prefix(text, "Driver Version:"))
      output_.environment.driver = *version;
    if (parts.size() > 2 && parts[0] == "Device" && parts[1].ends_with(':')) {
      // From 0.8 on, the host's name stands alone above the list.
      std::vector<NvbandwidthGpu>& gpus = output_.gpus;
      const bool follows_host = words(previous_).size() == 1 && !contains(previous_, ":");
      const std::string first_host(follows_host ? previous_ : "");
      gpus.push_back({std::string(trim(text.substr(text.find(':') + 1))),
                      gpus.empty() ? first_host : gpus.front().host, std::to_string(gpus.size())});
    }
    if (auto process = nvbandwidth_process_in(text)) output_.gpus.push_back(std::move(*process));
    previous_ = text;
  }

  void read_test(std::string_view text, const std::vector<std::string_view>& parts) {
    NvbandwidthMatrix& matrix = output_.matrices.back();
    if (is_description(text)) {
      // Tests in both directions print each, and then the total, which is the one to keep.
      if (!matrix.rows.empty() && !contains(text, " Total ") && !contains(text, "2 bandwidth"))
        return;
      matrix = {matrix.test, std::string(text)};
      in_matrix_ = true;
      has_header_ = false;
    } else if (parts[0] == "SUM") {
      in_matrix_ = false;
    } else if (in_matrix_ && !has_header_) {
      has_header_ = std::ranges::all_of(parts, all_digits);
    } else if (in_matrix_ && parts.size() > 1 && leading_number(parts[0]) == matrix.rows.size()) {
      // A bisection labels its one figure like "0->2" or "0-> 2".
      const bool has_pair = contains(parts[0], "->");
      if (!has_pair && !all_digits(parts[0])) return;
      matrix.rows.emplace_back(has_pair ? parts.end() - 1 : parts.begin() + 1, parts.end());
      // Every figure has two decimals, unless the file was cut within it.
      if (parts.back() != "N/A" && decimals_of(parts.back()) < 2) matrix.rows.back().clear();
    }
  }

  ParsedRuns& parsed_;
  bool has_failure_in_json_;
  NvbandwidthOutput output_;
  std::optional<std::uint64_t> next_buffer_mib_;
  std::string_view previous_;
  bool in_matrix_ = false;
  bool has_header_ = false;
};

}  // namespace

void read_nvbandwidth_text(const InputFile& file, ParsedRuns& parsed) {
  NvbandwidthParser parser(parsed, has_failure_in_json(file));
  for (const Line& line : file.lines) parser.read(line);
  parser.end_output();
}

}  // namespace vecbench::importing
