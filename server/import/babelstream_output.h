#pragma once

#include "server/import/input_file.h"

namespace vecbench::importing {

// The output of one execution of BabelStream, and the facts that it prints around its table.
struct BabelStreamOutput {
  Lines lines;
  bool has_banner = false;
  bool has_table = false;

  std::string version;
  std::string implementation;  // Such as "cuda".
  std::string memory;          // "managed", "pagefault", or "" for the default.
  std::string model;
  std::string gpu_index;
  std::optional<std::string> cuda_driver;

  bool is_triad_only = false;
  std::optional<std::uint64_t> element_bytes;
  std::optional<std::uint64_t> n;
  std::string array_size;  // Such as "268.4 MB".

  bool has_wrong_arrays = false;
  std::optional<double> sum_error;  // The relative error of a dot product that failed its check.
  std::string_view error;           // The line with which it stopped before its table, if any.
};

// Splits a log into the outputs that it holds.
std::vector<BabelStreamOutput> babelstream_outputs(Lines lines);

}  // namespace vecbench::importing
