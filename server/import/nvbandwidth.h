#pragma once

#include "server/import/readers.h"

// The form into which nvbandwidth's text and JSON are both parsed.
namespace vecbench::importing {

// The results of one test.
struct NvbandwidthMatrix {
  std::string test;         // Such as host_to_device_memcpy_ce
  std::string description;  // It ends in the unit, except in a bisection test.
  std::vector<std::vector<std::string>> rows;
};

struct NvbandwidthGpu {
  std::string name;  // Such as "NVIDIA H100 80GB HBM3 (00000000:00:06)"
  std::string host;
  std::string index;  // Its number on that host.
};

struct NvbandwidthOutput {
  std::string version;
  Environment environment;
  std::vector<NvbandwidthGpu> gpus;  // Under MPI there is one for each process.
  std::optional<std::uint64_t> buffer_mib;
  std::vector<NvbandwidthMatrix> matrices;
  std::vector<std::string> errors;  // nvbandwidth stops at an error, so they are of its last test.
};

// Reads "Process 2 (tray02): device 0: NVIDIA GB200 (00000008:01:00)".
std::optional<NvbandwidthGpu> nvbandwidth_process_in(std::string_view text);

// Whether the message says that a copy's data were wrong.
bool is_failed_pattern_check(std::string_view message);

// Adds a draft for each GPU of the output with its measurements, and one for the node if a test
// failed on one of several GPUs.
void add_nvbandwidth(const NvbandwidthOutput& output, ParsedRuns& parsed);

// Adds to each measurement of a link the id of the GPU at its other end. The runs must be
// nvbandwidth's, in the file's order, and have their devices.
void name_link_peers(std::span<Run> runs);

}  // namespace vecbench::importing
