#pragma once

#include <set>

#include "server/import/input_file.h"

// Finds the tables of nccl-tests in a log, among NCCL's own messages and those of the launcher.
namespace vecbench::importing {

// The columns that a row has once out of place, and once in place.
struct NcclHalf {
  std::optional<double> time_us;
  std::optional<double> algbw;
  std::optional<double> busbw;
  std::optional<double>
      check;  // The count of wrong elements or, in old versions, the largest error.
};

struct NcclRow {
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
  std::string type;
  std::string op;  // It is empty if the collective reduces nothing.
  bool has_root = false;
  NcclHalf out_of_place;
  NcclHalf in_place;
};

// What one run of one collective printed.
struct NcclOutput {
  Line first_line;
  std::string program;       // Such as "all_reduce", if the output names it.
  std::string command_hint;  // The same, from a command line before the output.
  std::uint64_t max_bytes = 0;
  std::uint64_t gpus_per_thread = 1;
  std::size_t ranks = 0;
  std::set<std::string> groups;
  std::set<std::string, std::less<>> hosts;
  std::set<std::string> models;
  std::string nccl_version;
  std::optional<std::string> cuda_driver;
  std::optional<Timestamp> started_at;
  bool counts_wrong = false;  // Whether the check column is `#wrong` rather than `error`.
  std::vector<NcclRow> rows;
  std::optional<bool> has_failed;  // From "Out of bounds values", which only a finished run prints.
  std::vector<Line> crashes;       // Its lines about a failed call of CUDA or NCCL.
};

std::vector<NcclOutput> find_nccl_outputs(Lines lines);

}  // namespace vecbench::importing
