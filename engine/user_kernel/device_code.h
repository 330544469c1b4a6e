#pragma once

#include <string>
#include <string_view>

namespace vecbench {

// Returns CUDA source without its #include lines and its top-level host functions. Every line keeps
// its number. This goes by braces and keywords, which is enough for a tutorial's file.
std::string without_host_code(std::string_view source);

}  // namespace vecbench
