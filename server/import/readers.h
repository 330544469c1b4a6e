#pragma once

#include "schema/model/run.h"
#include "server/import/table.h"

namespace vecbench::importing {

// A run as far as the file describes it. An id, model or host that the file lacks is empty. A GPU
// may also be known by its serial, or by its PCI address, which may be a bus alone, such as "1a".
// What belongs to a whole host, or to no GPU that the file can name, is in a draft whose device is
// of the kind `node`.
struct DraftRun {
  Run run;
  bool has_time = false;
  std::string gpu_index;                 // Tells its GPU from others of the same model and host.
  bool lacks_zone = false;               // Whether its time had no zone, and was read as UTC.
  std::vector<std::string> group_hosts;  // All that took part, if the run was across several.
};

// Collects what a reader finds in a file. A few bytes of input can make a whole measurement, so
// adding throws a Problem once the results exceed the size limit of an import.
class ParsedRuns {
 public:
  DraftRun& add(DraftRun draft);
  // Appends a measurement to the run of a draft that has been added.
  Measurement& add(Run& run, Measurement measurement);
  // These record, for the user, what was left out and why.
  void skip(const std::string& message);
  void skip(const Line& line, std::string_view reason);
  void skip_other_columns(const Table& table, const std::vector<Column>& known);

  std::vector<DraftRun> drafts;
  std::vector<std::string> skipped;

 private:
  void count(const std::string& json);

  std::size_t bytes_ = 0;
};

// Returns the traits of a pass over n elements of device memory. With few elements, the launch
// sets the rate rather than the memory, and healthy devices differ a lot.
inline FigureTraits memory_traits(std::uint64_t n) { return {.varies_widely = n < (1U << 24U)}; }

// Each reader adds the results of one format, and nothing for a file of another format. It throws
// a Problem rather than guess. A figure is in GB/s unless the reader sets another unit.
using Reader = void(const InputFile& file, ParsedRuns& parsed);

Reader read_babelstream;
Reader read_bandwidth_test;
Reader read_dcgm_diag;
Reader read_google_benchmark;
Reader read_gpu_burn;
Reader read_nccl_tests;
Reader read_nvbandwidth_json;
Reader read_nvbandwidth_text;
Reader read_nvbench;
Reader read_nvbench_csv;
Reader read_own_csv;
Reader read_own_json;
Reader read_superbench;
Reader read_tutorial_csv;

}  // namespace vecbench::importing
