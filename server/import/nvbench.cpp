#include "server/import/nvbench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "schema/util/hostlist.h"
#include "server/import/cuda_errors.h"
#include "server/import/parsing.h"

// Imports the "cold" figures of nvbench's JSON: single launches, each after the L2 is flushed. The
// rate comes from their mean time. A benchmark that declares no bytes gives a latency.
namespace vecbench::importing {
namespace {

// Benchmarks and axes are named by whoever wrote them. These are matched with slug().
constexpr auto kAddNames = std::to_array<std::string_view>({"add", "vadd", "vecadd", "vectoradd"});
constexpr auto kCountAxes = std::to_array<std::string_view>(
    {"n", "elements", "elementsio", "numelements", "numitems", "numvalues"});
constexpr auto kBlockAxes = std::to_array<std::string_view>({"blocksize", "threadsperblock"});
constexpr auto kDtypes = std::to_array<std::string_view>(
    {"f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"});

const Json& field_of(const Json& object, const char* name) {
  static const Json kNone;
  return object.contains(name) ? object.at(name) : kNone;
}

// A state's positive figures, by tag.
class Summaries {
 public:
  explicit Summaries(const Json& state) {
    for (const Json& summary : field_of(state, "summaries")) {
      for (const Json& datum : field_of(summary, "data")) {
        const double value =
            datum.at("name") == "value" ? to_real(text_of(datum.at("value"))).value_or(0) : 0;
        const std::string tag = summary.at("tag");
        if (value > 0)
          values_.try_emplace(tag.starts_with("nv/element_count/") ? "elements" : tag, value);
      }
    }
  }

  [[nodiscard]] std::optional<double> at(const std::string& tag, double scale = 1) const {
    const auto found = values_.find(tag);
    return found == values_.end() ? std::nullopt : std::optional(round_off(found->second * scale));
  }

  [[nodiscard]] std::optional<Milliseconds> time(const std::string& name) const {
    const auto value = at("nv/cold/time/gpu/" + name, 1e3);
    return value ? std::optional(Milliseconds(*value)) : std::nullopt;
  }

 private:
  std::map<std::string, double> values_;
};

// Axes that match no field of the key make up the variant.
SeriesKey key_for(const Json& state) {
  SeriesKey key{.cache = CacheMode::cold};
  std::vector<std::string> parts;
  for (const Json& axis : field_of(state, "axis_values")) {
    const std::string name = slug(text_of(axis.at("name")));
    const std::string value = lower(text_of(axis.at("value")));
    const std::uint64_t count = to_count(value).value_or(0);
    if (count > 0 && key.n == 0 && find_name(name, kCountAxes)) {
      key.n = count;
    } else if (count > 0 && count <= 1024 && !key.block_size && find_name(name, kBlockAxes)) {
      key.block_size = static_cast<int>(count);
    } else if (key.dtype.empty() && find_name(value, kDtypes)) {
      key.dtype = value;
    } else {
      parts.push_back(to_real(value) ? fmt::format("{}={}", name, value) : value);
    }
  }
  key.variant = parts.empty() ? "default" : join(parts, ",");
  return key;
}

// Fills in what the axes lack from the bytes that a launch moves.
void complete_key(SeriesKey& key, const Summaries& summaries, Milliseconds mean, bool may_be_add) {
  const auto in_a_launch = [&](const char* tag) {
    return std::min(std::round(summaries.at(tag).value_or(0) * Seconds(mean).count()), 0x1p53);
  };
  const double bytes = in_a_launch("nv/cold/bw/global/bytes_per_second");
  if (key.n == 0) {
    key.n = static_cast<std::uint64_t>(
        std::min(summaries.at("elements").value_or(in_a_launch("nv/cold/bw/item_rate")), 0x1p53));
  }
  if (key.n == 0 && bytes > 0) {
    if (!key.dtype.empty()) key.variant += "," + key.dtype;
    key.n = static_cast<std::uint64_t>(bytes);
    key.dtype = "u8";
  } else if (may_be_add && bytes > 0) {
    const double bits = 8 * bytes / 3 / static_cast<double>(key.n);
    const std::string width = fmt::format("{:.3g}", bits);
    if (key.dtype.empty() && (width == "32" || width == "64")) key.dtype = "f" + width;
    if (!key.dtype.empty() && key.dtype.substr(key.dtype.find_first_of("123468")) == width)
      key.benchmark = "add";
  }
  if (key.dtype.empty()) key.dtype = "unknown";
}

std::optional<Measurement> measurement_in(const Json& state, const std::string& benchmark,
                                          bool may_be_add) {
  if (state.value("is_skipped", false)) return std::nullopt;
  const Summaries summaries(state);
  const auto mean = summaries.time("mean");
  if (!mean) return std::nullopt;
  Measurement m{.key = key_for(state),
                .value = summaries.at("nv/cold/bw/global/bytes_per_second", 1e-9),
                .percent_of_peak = summaries.at("nv/cold/bw/global/utilization", 100),
                .time = Timing{.median = summaries.time("median").value_or(*mean),
                               .min = summaries.time("min"),
                               .max = summaries.time("max"),
                               .mean = mean,
                               .noise = summaries.at("nv/cold/time/gpu/stdev/relative")}};
  if (!summaries.time("median"))
    m.notes.push_back({"mean_time", "nvbench gave no median, so the mean stands in."});
  m.key.benchmark = benchmark == "add" ? "add_other" : benchmark;
  complete_key(m.key, summaries, *mean, may_be_add);
  if (!m.value) m.set_latency(m.time->median);
  // Any other name was chosen by the benchmark's author, and says nothing about the figure.
  if (m.key.benchmark == "add") m.traits = memory_traits(m.key.n);
  return m;
}

DraftRun draft_for(const Json& document, const Json& id) {
  DraftRun draft{.gpu_index = text_of(id)};
  for (const Json& device : field_of(document, "devices")) {
    if (device.at("id") != id) continue;
    const auto count = [&](const char* name) {
      return to_count(text_at(device, name)).value_or(0);
    };
    draft.run.device.model = device.at("name");
    if (const auto sm = count("sm_version"))
      draft.run.device.architecture = fmt::format("sm_{}", sm / 10);
    if (const auto bytes = count("global_memory_size")) draft.run.device.memory_bytes = bytes;
    if (const auto peak = count("global_memory_bus_bandwidth"))
      draft.run.device.peak_gb_per_s = static_cast<double>(peak) / 1e9;
  }
  return draft;
}

std::string skip_message(const Json& state, const std::string& benchmark) {
  std::string why =
      state.value("is_skipped", false) ? "nvbench skipped it" : "it has no cold GPU time";
  if (const std::string reason = text_at(state, "skip_reason"); !reason.empty())
    why += ": " + quote(reason);
  return fmt::format("{} of {} was left out, since {}.", quote(state.value("name", "")),
                     quote(benchmark), why);
}

}  // namespace

void read_nvbench_document(const Json& document, ParsedRuns& parsed) {
  // nvbench lists every GPU of the machine, but only those that it used get a draft.
  std::map<std::int64_t, std::size_t> drafts;  // The index of each GPU's draft.
  std::string add_name;                        // Two benchmarks must not fall into one series.
  for (const Json& benchmark : document.at("benchmarks")) {
    const std::string name = lower(benchmark.at("name").get<std::string>());
    if (add_name.empty() && find_name(slug(name), kAddNames)) add_name = name;
    for (const Json& state : field_of(benchmark, "states")) {
      const Json& id = field_of(state, "device");
      auto m = measurement_in(state, name, name == add_name);
      if (!m || !id.is_number_unsigned()) parsed.skip(skip_message(state, name));
      if (!id.is_number_unsigned()) continue;
      const auto [entry, is_new] = drafts.try_emplace(id.get<std::int64_t>(), parsed.drafts.size());
      if (is_new) parsed.add(draft_for(document, id));
      Run& run = parsed.drafts[entry->second].run;
      if (m) parsed.add(run, std::move(*m));
      // nvbench skips a state in which a CUDA call fails.
      if (!run.error) run.error = hardware_failure_in("nvbench", text_at(state, "skip_reason"));
    }
  }
  if (drafts.empty()) parsed.skip("nvbench measured nothing on a GPU.");
  std::ranges::sort(std::span(parsed.drafts).last(drafts.size()), natural_less,
                    &DraftRun::gpu_index);
}

void read_nvbench(const InputFile& file, ParsedRuns& parsed) {
  for (const Json& document : file.documents) {
    if (!document.contains("benchmarks") || !document.contains("devices")) continue;
    try {
      read_nvbench_document(document, parsed);
    } catch (const Json::exception& error) {
      const std::string_view cause = error.what();
      throw Problem(ProblemKind::invalid, "The file is not laid out as nvbench's JSON 1.0: " +
                                              printable(cause.substr(cause.find("] ") + 2, 240)) +
                                              ". Import it as nvbench wrote it.");
    }
  }
}

}  // namespace vecbench::importing
