#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "schema/model/tool_verdict.h"
#include "schema/util/hostlist.h"
#include "server/import/parsing.h"
#include "server/import/tool_results.h"

// Imports the JSON of `dcgmi diag`, versions 2 to 4. The numbers are those of DCGM's dcgm_errors.h.
namespace vecbench::importing {
namespace dcgm_diag {
namespace {

enum class Meaning : std::uint8_t { setting, unclear, hardware_failure, wrong_result };

// Faulty memory elements, a memory mismatch, a miscompare in the L1 cache, and NaNs.
constexpr std::array kWrongResultIds = {52U, 58U, 79U, 111U};
// A broken NVML library and running graphics processes have the severity of a fault, but are none.
constexpr std::array kSoftwareIds = {24U, 25U};
// The tests that check the GPU's results, and so can make up for a wrong one.
constexpr auto kCheckingTests =
    std::to_array<std::string_view>({"diagnostic", "gpumemory", "memory", "memtest"});
// Before version 3.3 a warning is only a text.
constexpr auto kMeaningOfText = std::to_array<std::pair<std::string_view, Meaning>>({
    {"faulty memory elements", Meaning::wrong_result},
    {"memory mismatch", Meaning::wrong_result},
    {"miscompare", Meaning::wrong_result},
    {"double-bit", Meaning::hardware_failure},
    {"ecc_dbe", Meaning::hardware_failure},
    {"uncorrectable memory errors", Meaning::hardware_failure},
    {"uncontained error", Meaning::hardware_failure},
    {"retired page", Meaning::hardware_failure},
    {"page retirements", Meaning::hardware_failure},
    {"remappings are pending", Meaning::hardware_failure},
    {"in a peer-to-peer test", Meaning::hardware_failure},
    {"persistence mode", Meaning::setting},
});

// Returns a field that should be a whole number, without the ".0" that a script may have added.
std::string whole_at(const Json& object, const char* name) {
  const std::string text = text_at(object, name);
  return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
}

std::string text_of_warning(const Json& warning) {
  if (!warning.is_object()) return text_of(warning);
  return text_at(warning, warning.contains("warning") ? "warning" : "warnings");
}

Meaning meaning_of(const Json& warning) {
  const auto number = [&](const char* name) {
    return to_count(whole_at(warning, name)).value_or(0);
  };
  const std::uint64_t severity = number("error_severity");
  if (std::ranges::count(kWrongResultIds, number("error_id")) > 0) return Meaning::wrong_result;
  if (std::ranges::count(kSoftwareIds, number("error_id")) > 0) return Meaning::setting;
  if (severity == 2 || severity == 6) return Meaning::hardware_failure;  // Isolate, and reset.
  // DCGM calls a narrow PCIe link a setting too. The categories from 9 on are the hardware's.
  if (severity == 5 && number("error_category") < 9) return Meaning::setting;
  if (severity != 0) return Meaning::unclear;
  const std::string text = lower(text_of_warning(warning));
  for (const auto& [part, meaning] : kMeaningOfText) {
    if (contains(text, part)) return meaning;
  }
  return Meaning::unclear;
}

// Returns the number in "Detected XID 79 for GPU 1".
std::optional<int> xid_in(const std::string& warning) {
  constexpr std::string_view kLabel = "detected xid ";
  const std::string text = lower(warning);
  const std::size_t at = text.find(kLabel);
  if (at == std::string::npos) return std::nullopt;
  const auto xid = leading_number(std::string_view(text).substr(at + kLabel.size(), 5));
  return xid ? std::optional(static_cast<int>(*xid)) : std::nullopt;
}

// Returns a measurement without a value, which holds a test's verdict.
Measurement verdict_of(std::string benchmark, const std::string& test,
                       std::optional<bool> verified) {
  return {.key = {.benchmark = std::move(benchmark), .variant = lower(test), .unit = "TFLOP/s"},
          .verified = verified};
}

Measurement pass_of(const std::string& test) {
  const bool checks_results = std::ranges::count(kCheckingTests, slug(test)) > 0;
  Measurement m = verdict_of(checks_results ? "diagnostic" : "test", test, true);
  m.notes.push_back({kPassOnlyNote, fmt::format("dcgmi's test {} passed.", quote(test))});
  return m;
}

// Returns the number of the one GPU that a result is about, or "".
std::string gpu_of(const Json& result, bool is_deployment) {
  std::string id = whole_at(result, "entity_id");
  if (id.empty() && !is_deployment)
    id = whole_at(result, result.contains("gpu_id") ? "gpu_id" : "gpu_ids");
  const std::string group = text_at(result, "entity_group");
  return to_count(id) && (group.empty() || group == "GPU") ? id : "";
}

std::optional<double> positive_after(std::string_view info, std::string_view label,
                                     std::string_view unit) {
  const std::size_t at = info.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> rest = words(info.substr(at + label.size(), 60));
  const auto value = rest.size() > 1 && rest[1].starts_with(unit) ? to_real(rest[0]) : std::nullopt;
  return value > 0 ? value : std::nullopt;
}

std::vector<Measurement> figures_in(const Json& result) {
  std::string info;
  for (const Json& line : json_at(result, "info")) info += lower(text_of(line)) + " ";
  std::vector<Measurement> figures;
  for (const auto& [label, name] :
       {std::pair("host to gpu bandwidth:", "h2d"), std::pair("gpu to host bandwidth:", "d2h"),
        std::pair("bidirectional bandwidth:", "host_bidirectional")}) {
    if (const auto value = positive_after(info, label, "gb/s"))
      figures.push_back({.key = {.benchmark = name}, .value = value, .traits = kHostLinkTraits});
  }
  if (const auto gigaflops = positive_after(info, "calculated at approximately", "gigaflops")) {
    std::vector<std::string> precisions;
    for (const char* bits : {"64", "32", "16"}) {
      if (contains(info, fmt::format("fp{} 1", bits)))
        precisions.push_back(fmt::format("f{}", bits));
    }
    figures.push_back(
        {.key = {.benchmark = "diagnostic", .dtype = join(precisions, "+"), .unit = "TFLOP/s"},
         .value = to_digits(*gigaflops * (0x1p30 / 1e12), 7),
         .traits = kArithmeticTraits,
         .verified =
             lower(text_at(result, "status")) == "pass" ? std::optional(true) : std::nullopt,
         .details = {{"gigaflops", json_text(*gigaflops)}}});
  }
  return figures;
}

// Reads one run of the diagnostic.
class DiagReader {
 public:
  explicit DiagReader(ParsedRuns& parsed) : parsed_(&parsed) {}

  void read_test(const Json& test, bool is_deployment) {
    test_ = text_at(test, "name").substr(0, 64);
    is_deployment_ = is_deployment;
    warnings_.clear();
    for (const Json& result : json_at(test, "results")) {
      if (result.is_object()) read_result(result, gpu_of(result, is_deployment));
    }
    // The summary repeats the GPUs' warnings, and adds those that belong to none.
    const Json& summary = json_at(test, "test_summary");
    const bool has_failed = lower(text_at(summary, "status")) == "fail";
    for (const Json& warning : json_at(summary, "warnings")) {
      if (!warnings_.contains(text_of_warning(warning))) read_warning(warning, "", has_failed);
    }
    const auto is_failed = [](const Json& each) {
      return lower(text_at(each, "status")) == "fail";
    };
    if (has_failed && std::ranges::none_of(json_at(test, "results"), is_failed))
      subjects_[""].may_pass = false;
  }

  void finish(const Json& document, bool has_run_all) {
    const Json& metadata = document.contains("metadata") ? json_at(document, "metadata") : document;
    const std::string driver = text_at(metadata, "Driver Version Detected");
    const std::map<std::string, std::string> serials = serials_in(document);
    // The node's entry goes last. Any of its GPUs may be behind its fault.
    Subject node = subjects_.contains("") ? std::move(subjects_.extract("").mapped()) : Subject();
    node.may_pass = node.may_pass && has_run_all;
    if (subjects_.empty() && node.has_passed()) add_deployed_gpus(serials);
    const auto add = [&](DraftRun draft, Run& run) {
      draft.run.error = std::move(run.error);
      draft.run.measurements = std::move(run.measurements);
      if (leading_number(driver)) draft.run.environment.driver = driver;
      parsed_->add(std::move(draft));
    };
    for (auto& [gpu, subject] : subjects_) {
      subject.share_verdict_of(node);
      add_verdicts(subject);
      if (subject.run.measurements.empty() && !subject.run.error)
        parsed_->skip(fmt::format("GPU {} has no figure and no fault.", gpu));
      DraftRun draft{.gpu_index = gpu};
      if (serials.contains(gpu)) draft.run.device.serial = serials.at(gpu);
      add(std::move(draft), subject.run);
    }
    if (!subjects_.empty()) node.passed.clear();
    add_verdicts(node);
    if (node.run.error || !node.run.measurements.empty()) {
      add(node_draft(""), node.run);
    } else if (subjects_.empty()) {
      parsed_->skip("dcgmi ran no test on a GPU.");
    }
  }

 private:
  // A GPU, or the node.
  struct Subject {
    Run run;
    std::string doubt;  // Says which test it failed, if the reason may be the hardware's.
    std::vector<int> xids;
    std::set<std::string> passed;  // The tests that it passed. Those of Deployment count as one.
    bool may_pass = true;

    [[nodiscard]] bool has_passed() const { return may_pass && !passed.empty(); }

    void share_verdict_of(const Subject& node) {
      if (doubt.empty()) doubt = node.run.error ? node.run.error->detail : node.doubt;
      may_pass = may_pass && node.may_pass;
      passed.insert(node.passed.begin(), node.passed.end());
    }
  };

  // Version 3 runs its Deployment tests once, for all of the GPUs.
  void add_deployed_gpus(const std::map<std::string, std::string>& serials) {
    for (const auto& each : serials) subjects_.try_emplace(each.first);
    if (!serials.empty()) return;
    for (const std::string& gpu : deployed_gpus_) subjects_.try_emplace(gpu);
  }

  void add_verdicts(Subject& subject) {
    Run& run = subject.run;
    if (run.measurements.empty() && subject.has_passed()) {
      for (const std::string& test : subject.passed) parsed_->add(run, pass_of(test));
    }
    if (!subject.xids.empty()) {
      if (run.measurements.empty()) parsed_->add(run, verdict_of("test", "xids", std::nullopt));
      run.measurements.front().telemetry.emplace().xids = subject.xids;
    }
    if (subject.doubt.empty()) return;
    for (Measurement& m : run.measurements) m.notes.push_back({kNoPassNote, subject.doubt});
  }

  // Many GPUs lack one or another of the things that Deployment checks, so it may skip some.
  void read_status(const Json& result, const std::string& status, Subject& subject) {
    if (status != "pass") {
      subject.may_pass = subject.may_pass && status == "skip" && is_deployment_;
      return;
    }
    subject.passed.insert(is_deployment_ ? "Deployment" : test_);
    if (const std::string gpu = gpu_of(result, false); !gpu.empty()) deployed_gpus_.insert(gpu);
  }

  static std::map<std::string, std::string> serials_in(const Json& document) {
    std::map<std::string, std::string> serials;
    for (const auto& each : json_at(document, "GPU Device Serials").items())
      serials[each.key()] = text_of(each.value());
    for (const Json& group : json_at(document, "entity_groups")) {
      if (text_at(group, "entity_group") != "GPU") continue;
      for (const Json& entity : json_at(group, "entities"))
        serials[whole_at(entity, "entity_id")] = text_at(entity, "serial_num");
    }
    // Those that are not known read "<<<NOT_SUPPORTED>>>", "N/A" or 0.
    std::erase_if(serials, [](const auto& each) {
      return each.second.find_first_of("123456789") == std::string::npos;
    });
    return serials;
  }

  void read_result(const Json& result, const std::string& gpu) {
    Subject& subject = subjects_[gpu];
    const std::string status = lower(text_at(result, "status"));
    const Json& warnings = json_at(result, "warnings");
    read_status(result, status, subject);
    Meaning worst = Meaning::setting;
    for (const Json& warning : warnings) {
      if (!text_of(warning).empty())
        worst = std::max(worst, read_warning(warning, gpu, status == "fail"));
    }
    if (status != "pass" && warnings.empty()) {
      if (status == "fail") subject.doubt = fmt::format("dcgmi's test {} failed.", quote(test_));
      parsed_->skip(fmt::format("The test {} ended as {}{}, which is no pass and no fault.",
                                quote(test_), quote(text_at(result, "status")), place(gpu)));
    }
    if (gpu.empty() || status == "skip" || worst == Meaning::wrong_result) return;
    for (Measurement& m : figures_in(result)) parsed_->add(subject.run, std::move(m));
  }

  Meaning read_warning(const Json& warning, const std::string& gpu, bool has_failed) {
    Subject& subject = subjects_[gpu];
    const std::string text = *warnings_.insert(text_of_warning(warning)).first;
    const Meaning meaning = meaning_of(warning);
    const std::string failure = fmt::format("dcgmi's test {} failed: {}", quote(test_), text);
    const std::optional<int> xid = xid_in(text);
    if (xid && std::ranges::count(subject.xids, *xid) == 0) subject.xids.push_back(*xid);
    subject.may_pass = false;
    if (meaning == Meaning::wrong_result) {
      add_failure(subject.run, ErrorCode::wrong_result, failure);
      // One measurement for each test is enough.
      if (subject.run.measurements.empty() ||
          subject.run.measurements.back().key.variant != lower(test_)) {
        parsed_->add(subject.run, verdict_of("diagnostic", test_, false));
      }
    } else if (meaning == Meaning::hardware_failure) {
      add_failure(subject.run, ErrorCode::hardware_failure, failure);
    } else {
      if (has_failed && meaning == Meaning::unclear)
        subject.doubt = printable(failure.substr(0, 500));
      if (xid) return meaning;  // The rule of that Xid judges it.
      parsed_->skip(fmt::format("The test {}{} reports {}: {}", quote(test_), place(gpu),
                                meaning == Meaning::setting ? "a setting, and no fault"
                                                            : "what is no pass, but no sure fault",
                                printable(text)));
    }
    return meaning;
  }

  static std::string place(const std::string& gpu) { return gpu.empty() ? "" : " on GPU " + gpu; }

  ParsedRuns* parsed_;
  std::string test_;
  bool is_deployment_ = false;
  std::set<std::string> deployed_gpus_;  // Those that any test's pass names.
  std::set<std::string> warnings_;       // The texts that the present test has had.
  std::map<std::string, Subject, decltype(&natural_less)> subjects_{natural_less};
};

void read_document(const Json& document, ParsedRuns& parsed) {
  const Json& root = json_at(
      document, document.contains("DCGM Diagnostic") ? "DCGM Diagnostic" : "DCGM GPU Diagnostic");
  if (root.is_null()) return;
  bool has_run_all = true;
  for (const Json* holder : {&root, &document}) {
    const std::string error = text_at(*holder, "runtime_error");
    if (error.empty()) continue;
    parsed.skip("dcgmi could not run its tests: " + printable(error));
    has_run_all = false;
  }
  DiagReader reader(parsed);
  for (const Json& category : json_at(root, "test_categories")) {
    for (const Json& test : json_at(category, "tests"))
      reader.read_test(test, text_at(category, "category") == "Deployment");
  }
  reader.finish(document, has_run_all);
}

bool is_table_header(const Line& line) {
  return line.text.size() < 200 && contains(line.text, "| Diagnostic") &&
         slug(line.text).ends_with("diagnosticresult");
}

}  // namespace
}  // namespace dcgm_diag

void read_dcgm_diag(const InputFile& file, ParsedRuns& parsed) {
  for (const Json& document : file.documents) {
    dcgm_diag::read_document(document, parsed);
    for (const Json& each : json_at(document, "iterations")) dcgm_diag::read_document(each, parsed);
  }
  const auto table = std::ranges::find_if(file.lines, dcgm_diag::is_table_header);
  if (table != file.lines.end()) {
    parsed.skip(*table,
                "dcgmi's table does not tell a fault from a setting. Run `dcgmi diag` with --json");
  }
}

}  // namespace vecbench::importing
