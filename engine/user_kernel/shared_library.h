#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace vecbench {

// A library that is loaded at run time, and stays loaded until the process ends.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

  // Throws if the library lacks the function.
  template <class Signature>
  [[nodiscard]] Signature* function(const char* name) const {
    void* const address = is_loaded() ? dlsym(handle_, name) : nullptr;
    if (address == nullptr) throw std::runtime_error(std::string("Cannot load ") + name + ".");
    return reinterpret_cast<Signature*>(address);
  }

 private:
  void* handle_;
};

}  // namespace vecbench
