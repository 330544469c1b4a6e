#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "schema/codec/json.h"
#include "schema/util/quantile.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

// Imports SuperBench's results-summary.jsonl, which has a line for each node. A key is
// benchmark[:tag][/model][/run]/metric[:rank], and its unit is only in SuperBench's manual.
namespace vecbench::importing {
namespace superbench {
namespace {

constexpr std::uint64_t kMaxRanks = 256;
// The ranks of these are GPUs, unlike those of a test of network cards or disks.
constexpr auto kRankedByGpu = std::to_array<std::string_view>(
    {"cublaslt-gemm", "gemm-flops", "gpu-burn", "kernel-launch", "mem-bw", "monitor"});

struct Entry {
  std::string group;  // benchmark[:tag][/model], which has one return code for each rank.
  std::string benchmark;
  std::string tag;
  std::string metric;
  std::optional<std::uint64_t> rank;
  double value = 0;
};

std::optional<Entry> entry_of(const std::string& key, double value) {
  std::vector<std::string> parts = split(key, '/');
  if (parts.size() < 2 || key.size() > 200) return std::nullopt;
  const std::vector<std::string> metric = split(parts.back(), ':');
  const std::vector<std::string> benchmark = split(parts.front(), ':');
  parts.pop_back();
  if (parts.size() > 1 && all_digits(parts.back())) parts.pop_back();
  Entry entry{.group = join(parts, "/"),
              .benchmark = benchmark.front(),
              .tag = benchmark.size() > 1 ? benchmark[1] : "",
              .metric = lower(metric.front()),
              .rank = metric.size() > 1 ? to_count(metric[1]) : std::nullopt,
              .value = value};
  return entry.rank >= kMaxRanks ? std::nullopt : std::optional(entry);
}

// Returns the N of a metric like gpu_N_pass.
std::optional<std::uint64_t> gpu_after(const Entry& entry, std::string_view prefix) {
  const auto gpu = leading_number(after_prefix(entry.metric, prefix).value_or(""));
  return gpu < kMaxRanks ? gpu : std::nullopt;
}

bool is_burn_verdict(const Entry& entry) {
  return entry.benchmark == "gpu-burn" && entry.metric.ends_with("_pass") &&
         gpu_after(entry, "gpu_");
}

// "fp16_tc_flops" is f16 on the tensor cores, and "fp16_0_4096_4096_4096_flops" has a shape.
Measurement gemm_figure(const Entry& entry) {
  std::vector<std::string> parts = split(entry.metric, '_');
  if (parts.size() > 1 && parts.back().ends_with("ops")) parts.pop_back();
  const std::string dtype = replace_all(replace_all(parts.front(), "fp", "f"), "int", "i");
  const bool is_cutlass = entry.benchmark == "gemm-flops";
  return {.key = {.benchmark = is_cutlass ? "gemm" : "cublaslt_gemm",
                  .variant = join(std::span(parts).subspan(1), "_"),
                  .dtype = dtype,
                  .unit = dtype.starts_with('i') ? "TOP/s" : "TFLOP/s"},
          .value = round_off(entry.value / (is_cutlass ? 1000 : 1)),
          .traits = kArithmeticTraits};
}

// Returns the figure of a benchmark that measures one GPU in each process.
std::optional<Measurement> figure_of_rank(const Entry& entry) {
  const std::string name = entry.metric.substr(0, entry.metric.find('_'));
  Measurement m{.key = {.benchmark = name}, .value = entry.value, .traits = kHostLinkTraits};
  if (entry.benchmark == "gemm-flops" || entry.benchmark == "cublaslt-gemm")
    return gemm_figure(entry);
  if (entry.benchmark == "mem-bw" && (name == "h2d" || name == "d2h" || name == "d2d")) {
    if (name == "d2d") m.traits = {.min_effect_pct = 5, .varies_widely = true};
    return m;
  }
  if (entry.benchmark != "kernel-launch" || name.empty()) return std::nullopt;
  m.key = {.benchmark = "launch", .variant = name};
  m.set_latency(Milliseconds(entry.value));
  m.traits.min_effect_pct = 20;
  m.traits.affects_health = false;
  return m;
}

std::optional<Measurement> figure_of_node(const Entry& entry) {
  const std::vector<std::string> parts = split(entry.metric, '_');
  if (entry.benchmark.ends_with("ccl-bw") && parts.size() == 3 && parts[2] == "busbw") {
    const std::uint64_t bytes = to_count(parts[1]).value_or(0);
    const std::string name =
        replace_all(replace_all(parts[0], "allreduce", "all_reduce"), "allgather", "all_gather");
    // Only the tag, which the user chose, hints at whether other hosts took part.
    const bool is_within_host =
        entry.tag.empty() || entry.tag == "default" || contains(entry.tag, "nvlink");
    return Measurement{.key = {.benchmark = replace_all(name, "cescatter", "ce_scatter"),
                               .variant = "busbw",
                               .n = bytes},
                       .value = entry.value,
                       .traits = collective_traits(bytes, is_within_host)};
  }
  const std::size_t model = entry.group.find('/');
  if (model == std::string::npos || !contains(entry.metric, "throughput")) return std::nullopt;
  return Measurement{.key = {.benchmark = entry.group.substr(model + 1),
                             .variant = entry.metric,
                             .unit = "samples/s"},
                     .value = entry.value,
                     .traits = kProgramTraits};
}

// Returns N for a copy like gpuN_to_gpu3_write_by_dma_bw. Those of a check are too small to time.
std::optional<std::uint64_t> peer_writer(const Entry& entry) {
  const bool is_copy = entry.benchmark == "gpu-copy-bw" && entry.tag != "correctness" &&
                       entry.metric.ends_with("_write_by_dma_bw") &&
                       contains(entry.metric, "_to_gpu");
  return is_copy ? gpu_after(entry, "gpu") : std::nullopt;
}

// Reads one node's line.
class NodeReader {
 public:
  NodeReader(const Json& document, ParsedRuns& parsed)
      : parsed_(&parsed), host_(text_at(document, "node")) {
    for (const auto& each : document.items()) {
      const auto value = to_real(text_of(each.value()));
      auto entry = entry_of(each.key(), value.value_or(0));
      if (entry && value) entries_.push_back(std::move(*entry));
      if (entry && !value)
        parsed.skip(fmt::format("{} is not a number, and was left out.", quote(each.key())));
    }
    for (const Entry& entry : entries_) survey(entry);
  }

  void read() {
    for (const Entry& entry : entries_) read_entry(entry);
    if (!figures_.empty() && figures_.begin()->first != kNode) {
      for (std::uint64_t gpu = 0; gpu < gpus_; ++gpu)
        add_run(gpu, {.run = {.device = {.host = host_}}, .gpu_index = std::to_string(gpu)});
    }
    if (figures_.contains(kNode)) add_run(kNode, node_draft(host_));
    for (const std::string& group : used_) unused_.erase(group);
    if (!unused_.empty())
      parsed_->skip(fmt::format("No figure is kept of {}.", printable(join(unused_, ", "))));
  }

 private:
  static constexpr std::uint64_t kNode = kMaxRanks;

  // A series, with its values from repeated runs or from several processes.
  struct Figure {
    Measurement m;
    std::vector<double> values;
  };

  void survey(const Entry& entry) {
    std::uint64_t& ranks = ranks_[entry.group];
    ranks = std::max(ranks, entry.rank.value_or(0) + 1);
    if (entry.metric == "return_code" && entry.value != 0) {
      unfinished_[entry.group].insert(entry.rank);
      parsed_->skip(
          fmt::format("{} did not finish (return code {}), which is no pass and no fault.",
                      quote(entry.group), entry.value));
    }
    if (is_burn_verdict(entry))
      burn_gpus_ = std::max(burn_gpus_, gpu_after(entry, "gpu_").value_or(0) + 1);
    if (std::ranges::count(kRankedByGpu, entry.benchmark) > 0) gpus_ = std::max(gpus_, ranks);
    gpus_ = std::max({gpus_, burn_gpus_, peer_writer(entry).value_or(0) + 1});
  }

  // A rank is a GPU only if there is a process for each.
  [[nodiscard]] std::uint64_t gpu_of_rank(const Entry& entry) const {
    return ranks_.at(entry.group) == gpus_ ? entry.rank.value_or(0) : kNode;
  }

  // With a process of gpu-burn for each GPU, every one calls its own GPU 0.
  [[nodiscard]] std::uint64_t gpu_of_verdict(const Entry& entry) const {
    if (burn_gpus_ == gpus_) return gpu_after(entry, "gpu_").value_or(0);
    return burn_gpus_ == 1 ? gpu_of_rank(entry) : kNode;
  }

  void read_entry(const Entry& entry) {
    if (is_burn_verdict(entry) && entry.value < 1) {
      add(gpu_of_verdict(entry), entry,
          {.key = {.benchmark = "burn", .unit = "TFLOP/s"}, .verified = false});
    }
    if (is_unfinished(entry)) return;
    unused_.insert(entry.group);
    if (entry.metric == "return_code" || entry.value <= 0) return;
    if (const auto m = figure_of_rank(entry)) add(gpu_of_rank(entry), entry, *m);
    if (const auto m = figure_of_node(entry)) add(kNode, entry, *m);
    // The median over a GPU's peers is not lowered by one of them that has bad links.
    if (const auto gpu = peer_writer(entry)) {
      add(*gpu, entry,
          {.key = {.benchmark = "peer_write"}, .value = entry.value, .traits = kHostLinkTraits});
    }
  }

  // An entry without a rank sums up all of its group's.
  [[nodiscard]] bool is_unfinished(const Entry& entry) const {
    const auto found = unfinished_.find(entry.group);
    return found != unfinished_.end() && (!entry.rank || found->second.contains(entry.rank) ||
                                          found->second.contains(std::nullopt));
  }

  void add_run(std::uint64_t gpu, DraftRun draft) {
    Run& run = parsed_->add(std::move(draft)).run;
    for (auto& [series, figure] : figures_[gpu]) {
      Measurement& m = figure.m;
      if (m.is_wrong()) {
        add_failure(run, ErrorCode::wrong_result, "SuperBench's gpu-burn gave the verdict FAULTY.");
      } else {
        m.value = round_off(median(figure.values));
        if (m.time) m.time = Timing{Milliseconds(m.value.value_or(0))};
      }
      parsed_->add(run, std::move(m));
    }
  }

  // Of a collective's sizes, only the largest is kept.
  void add(std::uint64_t gpu, const Entry& entry, Measurement m) {
    used_.insert(entry.group);
    if (!entry.tag.empty()) m.key.params["tag"] = json_text(entry.tag);
    SeriesKey any_size = m.key;
    any_size.n = 0;
    Figure& figure = figures_[gpu][canonical_json(any_size)];
    if (m.key.n < figure.m.key.n) return;
    if (m.key.n > figure.m.key.n) figure.values.clear();
    figure.values.push_back(m.value.value_or(0));
    figure.m = std::move(m);
  }

  ParsedRuns* parsed_;
  std::string host_;
  std::vector<Entry> entries_;
  std::uint64_t gpus_ = 1;
  std::uint64_t burn_gpus_ = 0;                 // How many GPUs each process of gpu-burn saw.
  std::map<std::string, std::uint64_t> ranks_;  // How many processes each group had.
  std::map<std::string, std::set<std::optional<std::uint64_t>>> unfinished_;  // Each group's ranks.
  std::set<std::string> used_;
  std::set<std::string> unused_;
  std::map<std::uint64_t, std::map<std::string, Figure>> figures_;  // By GPU and series.
};

// A node's own results-summary.json lacks `node`, and old versions have no return codes.
bool is_summary(const Json& document) {
  if (!document.is_object()) return false;
  const std::string_view mark = json_at(document, "node").is_string() ? "/" : "/return_code";
  return std::ranges::any_of(document.get_ref<const Json::object_t&>(),
                             [&](const auto& member) { return contains(member.first, mark); });
}

}  // namespace
}  // namespace superbench

void read_superbench(const InputFile& file, ParsedRuns& parsed) {
  for (const Json& document : file.documents) {
    // A script may have made one list of the lines.
    const auto lines = document.is_array() ? std::span(document.get_ref<const Json::array_t&>())
                                           : std::span<const Json>(&document, 1);
    for (const Json& line : lines) {
      if (superbench::is_summary(line)) superbench::NodeReader(line, parsed).read();
    }
  }
}

}  // namespace vecbench::importing
