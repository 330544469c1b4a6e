#include <fmt/core.h>

#include <utility>

#include "server/import/cuda_errors.h"
#include "server/import/parsing.h"
#include "server/import/readers.h"

// Imports the text and CSV of the CUDA samples' bandwidthTest. Its "Result = PASS" means only
// that it ran: it checks no data.
namespace vecbench::importing {
namespace {

struct Transfer {
  std::string direction;  // h2d, d2h or d2d.
  std::string memory;
  std::string unit;
  std::uint64_t devices = 1;
};

// Returns the two words after "<name> =" in a line of its CSV.
std::vector<std::string_view> csv_field(std::string_view line, std::string_view name) {
  const std::size_t at = line.find(name);
  std::vector<std::string_view> parts =
      words(at == std::string_view::npos ? "" : line.substr(at + name.size(), 64));
  parts.resize(2);
  for (std::string_view& part : parts) part = unquoted(part);
  parts[1] = parts[1].substr(0, parts[1].find_first_of(",;\""));
  return parts;
}

class BandwidthTestParser {
 public:
  explicit BandwidthTestParser(ParsedRuns& parsed) : parsed_(parsed) {}

  void read(const Line& line) {
    const std::string_view text = unquoted(line.text);
    const std::string key = slug(text);
    if (key.ends_with("starting") && contains(key, "bandwidthtest")) {
      begin_output();
      is_early_sdk_ = !contains(key, "cudabandwidthtest");
    } else if (key == "runningon") {
      begin_output();
      lists_devices_ = true;
    } else if (const auto device = after_prefix(text, "Device ");
               device && lists_devices_ && contains(text, ": ")) {
      ++listed_devices_;
      next_.gpu_index = device->substr(0, device->find(':'));
      next_.run.device.model = trim(text.substr(text.find(": ") + 2));
    } else if (after_prefix(text, "bandwidthTest-H2D") || after_prefix(text, "bandwidthTest-D2")) {
      read_csv(line, text, key);
    } else if (after_prefix(text, "CUDA error at") && contains(key, "bandwidthtest")) {
      read_error(text);
    } else {
      lists_devices_ = false;
      read_text(line, text, key);
    }
  }

 private:
  void begin_output() {
    next_ = {};
    transfer_ = {};
    listed_devices_ = 0;
    has_draft_ = false;
  }

  // Reads `CUDA error at bandwidthTest.cu:686 code=214(cudaErrorECCUncorrectable) "cudaMemcpy"`.
  void read_error(std::string_view text) {
    const auto failure = hardware_failure_in("bandwidthTest", text);
    if (!failure) {
      parsed_.skip(fmt::format("bandwidthTest stopped: {}.", quote(text)));
    } else if (listed_devices_ > 1) {
      parsed_.add({.run = {.device = {.kind = DeviceKind::node}, .error = failure}});
    } else {
      current_run().error = failure;
    }
  }

  Run& current_run() {
    if (!std::exchange(has_draft_, true)) parsed_.add(next_);
    return parsed_.drafts.back().run;
  }

  void read_csv(const Line& line, std::string_view text, const std::string& key) {
    const auto rate = csv_field(text, "Bandwidth =");
    const auto size = csv_field(text, "Size =");
    const auto devices = to_count(csv_field(text, "NumDevsUsed =")[0]);
    transfer_ = {lower(text.substr(std::string_view("bandwidthTest-").size(), 3)),
                 contains(key, "paged") ? "pageable" : "pinned", std::string(rate[1]),
                 devices.value_or(1)};
    if (contains(key, "writecombined")) transfer_.memory += "_write_combined";
    add(line, devices ? size[0] : "", rate[0]);
    transfer_ = {};
  }

  void read_text(const Line& line, std::string_view text, const std::string& key) {
    const std::vector<std::string_view> parts = words(text);
    if (parts.size() >= 6 && parts[1] == "to" && parts[3] == "Bandwidth,") {
      transfer_ = {.direction = lower(fmt::format("{}2{}", parts[0].front(), parts[2].front())),
                   .devices = to_count(parts[4]).value_or(1)};
      // The early SDK has the kind of memory on the same line.
      if (contains(key, "memory"))
        transfer_.memory = contains(key, "paged") ? "pageable" : "pinned";
    } else if (key == "pinnedmemorytransfers" || key == "pageablememorytransfers") {
      transfer_.memory = lower(parts[0]);
    } else if (contains(key, "transfersizebytesbandwidth") && !transfer_.direction.empty()) {
      if (contains(key, "writecombined") && transfer_.memory == "pinned")
        transfer_.memory += "_write_combined";
      transfer_.unit = key.substr(key.rfind("bandwidth") + std::string_view("bandwidth").size());
    } else if (!transfer_.unit.empty() && parts.size() == 2 && all_digits(parts[0])) {
      add(line, parts[0], parts[1]);
    } else if (key.starts_with("result")) {
      transfer_ = {};
    }
  }

  // The tool's "MB/s" was 2^20 bytes a second in the early SDK. Later samples take a second for
  // 1024 ms, which makes it 1,024,000.
  void set_rate(const Line& line, double rate, Measurement& m) const {
    m.value = rate;
    if (slug(transfer_.unit) == "gbs") return;
    // A size in millions comes from a release that computes GB/s.
    if (slug(transfer_.unit) != "mbs" || (m.key.n % 1'000'000 == 0 && rate < 1000)) {
      throw bad_line(
          line,
          fmt::format("the unit of {} is in doubt. If it is GB/s, write that in the file.", rate));
    }
    const int megabyte = is_early_sdk_ ? 1'048'576 : 1'024'000;
    m.value = round_off(rate * megabyte / 1e9);
    m.notes.push_back(
        {"rate_converted",
         fmt::format("From {} MB/s, at bandwidthTest's {} bytes to the MB.", rate, megabyte)});
  }

  void add(const Line& line, std::string_view size, std::string_view rate) {
    const bool is_local = transfer_.direction == "d2d";
    const bool is_known =
        is_local || ((transfer_.direction == "h2d" || transfer_.direction == "d2h") &&
                     !transfer_.memory.empty());
    const std::uint64_t bytes = to_count(size).value_or(0);
    const double value = to_real(rate).value_or(0);
    if (transfer_.devices > 1) {
      parsed_.skip(
          "Sums over several devices were left out. Run bandwidthTest with --device=N for each.");
    } else if (!is_known || bytes == 0 || decimals_of(rate) == 0 || !to_real(rate)) {
      parsed_.skip(line, "it is cut short or altered");
    } else if (value <= 0) {
      parsed_.skip("Rates that were rounded to 0.0 were left out.");
    } else {
      // Within a device the tool counts each byte as read and written, like our copy.
      Measurement m{.key = {is_local ? "copy" : transfer_.direction,
                            is_local ? "memcpy" : transfer_.memory, "u8", bytes}};
      m.traits = is_local ? memory_traits(bytes) : FigureTraits{.depends_on_host = true};
      set_rate(line, value, m);
      parsed_.add(current_run(), std::move(m));
    }
  }

  ParsedRuns& parsed_;
  DraftRun next_;  // The current output's draft, which its first result adds.
  Transfer transfer_;
  int listed_devices_ = 0;
  bool has_draft_ = false;
  bool lists_devices_ = false;
  bool is_early_sdk_ = false;
};

}  // namespace

void read_bandwidth_test(const InputFile& file, ParsedRuns& parsed) {
  BandwidthTestParser parser(parsed);
  for (const Line& line : file.lines) parser.read(line);
}

}  // namespace vecbench::importing
