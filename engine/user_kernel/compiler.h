#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

namespace vecbench {

struct CompiledFile {
  std::string compiler;  // In words, such as "NVRTC".
  std::string ptx;
  std::vector<std::uint8_t> cubin;
};

// Compiles a CUDA source file for an architecture such as sm_90, without loading the driver. It
// uses NVRTC, which is quick but takes only device code, and otherwise nvcc. The compiler's own
// lines go to stderr. Throws a Problem if the file cannot be read or compiled.
CompiledFile compile_kernels(const std::filesystem::path& file, const std::string& architecture,
                             const std::stop_token& stop);

}  // namespace vecbench
