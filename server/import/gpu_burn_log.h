#pragma once

#include <set>

#include "server/import/input_file.h"

// Finds the runs of gpu-burn in a log.
namespace vecbench::importing {

// One column of the progress lines.
struct BurnColumn {
  std::int64_t processed = 0;  // The most matrices that it was seen to have processed.
  std::vector<double> rates;   // In Gflop/s, one for each time that it reported more.
  double reported_at_pct = 0;  // How far the run was at its last report.
  double longest_gap_pct = 0;  // The longest wait for one of its reports.
  bool has_errors = false;
  bool has_died = false;
  std::optional<bool> is_ok;  // Its verdict, if the run got that far.
};

struct BurnOutput {
  Line first_line;
  std::vector<std::pair<std::string, std::string>> listed;  // Each model and UUID in the host.
  bool has_slices = false;
  std::set<std::uint64_t> initialized;  // The CUDA indexes of the GPUs that said so.
  std::string dtype;
  bool uses_tensor_cores = false;
  std::uint64_t result_bytes = 0;  // The size of a matrix.
  std::uint64_t batch = 0;         // The most matrices in any GPU's report.
  double progress_pct = 0;
  std::optional<Timestamp> first_summary_at;
  std::vector<BurnColumn> columns;
  std::optional<Line> start_failure;   // A message that says why a GPU could not start.
  std::optional<Line> crash;           // One that says why a GPU stopped.
  std::optional<Line> hardware_error;  // One of either sort that only faulty hardware gives.
};

std::vector<BurnOutput> find_burn_outputs(Lines lines);

}  // namespace vecbench::importing
