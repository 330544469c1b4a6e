#include "engine/user_kernel/signature.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

constexpr std::string_view kEntry = ".entry ";
constexpr const char* kUsualSignature = "(const float* a, const float* b, float* c, int n)";

// A kernel as the PTX declares it.
struct Entry {
  std::string symbol;
  std::string name;                // With its namespace and template arguments.
  std::vector<std::string> types;  // As the demangler spells them, such as "float const*".
};

struct TypeName {
  std::string_view in_source;
  std::string_view dtype;
};

// An array of vectors is given the same count of elements as a plain one.
constexpr auto kElementTypes = std::to_array<TypeName>({{"float", "f32"},
                                                        {"float2", "f32"},
                                                        {"float4", "f32"},
                                                        {"double", "f64"},
                                                        {"__half", "f16"},
                                                        {"__nv_bfloat16", "bf16"},
                                                        {"int", "i32"}});

// The PTX of an extern "C" kernel has only the size of each parameter, so floats are assumed.
std::vector<std::string> assumed_types(std::string_view declarations) {
  std::vector<std::string> types;
  int arrays = 0;
  for (const std::string& declaration : split(declarations, ',')) {
    if (trim(declaration).empty()) continue;
    if (declaration.find(".u64 ") != std::string::npos) {
      types.emplace_back(++arrays <= 3 ? "float*" : "long");
    } else {
      types.emplace_back(declaration.find(".u32 ") != std::string::npos ? "int" : "?");
    }
  }
  return types;
}

Entry read_entry(const std::string& symbol, std::string_view declarations) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  if (!demangled) return {symbol, symbol, assumed_types(declarations)};
  std::string_view text = demangled.get();
  if (text.starts_with("void ")) text.remove_prefix(5);  // A template's name has its return type.
  const std::size_t open = text.rfind('(');
  Entry entry{symbol, std::string(text.substr(0, open))};
  for (const std::string& type : split(text.substr(open + 1, text.size() - open - 2), ','))
    entry.types.emplace_back(trim(type));
  return entry;
}

std::vector<Entry> entries_in(std::string_view ptx) {
  std::vector<Entry> entries;
  for (std::size_t at = ptx.find(kEntry); at != std::string_view::npos; at = ptx.find(kEntry)) {
    ptx.remove_prefix(at + kEntry.size());
    const std::string_view header = ptx.substr(0, ptx.find(')'));
    const std::size_t open = std::min(header.find('('), header.size());
    entries.push_back(read_entry(std::string(trim(header.substr(0, open))),
                                 header.substr(std::min(open + 1, header.size()))));
  }
  return entries;
}

// Returns nothing unless the kernel takes three arrays of one type, and at most one count.
std::optional<UserKernel> as_vector_add(const Entry& entry) {
  UserKernel kernel{.name = entry.name, .symbol = entry.symbol};
  std::vector<std::size_t> writable;
  for (const std::string& type : entry.types) {
    if (type.ends_with("int") || type.ends_with("long")) {
      kernel.parameters += 'n';
      kernel.has_64_bit_count = type.ends_with("long");
      continue;
    }
    const auto* element = std::ranges::find(kElementTypes, type.substr(0, type.find_first_of(" *")),
                                            &TypeName::in_source);
    if (std::ranges::count(type, '*') != 1 || element == kElementTypes.end()) return std::nullopt;
    if (!kernel.dtype.empty() && kernel.dtype != element->dtype) return std::nullopt;
    kernel.dtype = element->dtype;
    if (type.find(" const") == std::string::npos) writable.push_back(kernel.parameters.size());
    kernel.parameters += 'b';
  }
  if (std::ranges::count(kernel.parameters, 'b') != 3 || kernel.parameters.size() > 4 ||
      writable.empty())
    return std::nullopt;
  kernel.parameters[writable.back()] = 'c';
  kernel.may_write_first_array = writable.front() == kernel.parameters.find('b');
  kernel.parameters[kernel.parameters.find('b')] = 'a';
  return kernel;
}

// "add" also names "lesson::add<float>".
bool has_name(const Entry& entry, std::string_view name) {
  const std::string qualified = "::" + entry.name;
  const std::string end = fmt::format("::{}", name);
  return qualified.ends_with(end) || qualified.substr(0, qualified.find('<')).ends_with(end);
}

std::string list_signatures(const std::vector<Entry>& entries) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> listed;
  for (const Entry& entry : entries) {
    if (listed.size() < kMostListed)
      listed.push_back(fmt::format("{}({})", entry.name, join(entry.types, ", ")));
  }
  return join(listed, ", ") + (entries.size() > kMostListed ? " and more" : "");
}

}  // namespace

bool has_kernels(std::string_view ptx) { return ptx.find(kEntry) != std::string_view::npos; }

UserKernel choose_kernel(std::string_view ptx, const std::optional<std::string>& name) {
  const std::vector<Entry> all = entries_in(ptx);
  if (all.empty()) {
    throw invalid("--kernel",
                  "has no __global__ function. Write one that takes {}. A template or a static "
                  "kernel counts only if the file launches it.",
                  kUsualSignature);
  }
  std::vector<Entry> named = all;
  if (name) std::erase_if(named, [&](const Entry& entry) { return !has_name(entry, *name); });
  if (named.empty()) {
    throw invalid("--kernel-name", "{} is not in the file, which has {}.", quote(name.value_or("")),
                  list_signatures(all));
  }
  std::vector<Entry> adds = named;
  std::erase_if(adds, [](const Entry& entry) { return !as_vector_add(entry); });
  if (adds.size() > 1) {
    throw invalid("--kernel-name", "must choose one of {} kernels: {}.", adds.size(),
                  list_signatures(adds));
  }
  if (auto kernel = adds.empty() ? std::nullopt : as_vector_add(adds.front())) return *kernel;
  throw invalid("--kernel",
                "needs a kernel that takes three arrays of one type and their length, such as {}, "
                "but found {}.",
                kUsualSignature, list_signatures(named));
}

}  // namespace vecbench
