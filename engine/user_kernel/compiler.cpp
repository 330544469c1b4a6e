#include "engine/user_kernel/compiler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>

#include "engine/process/child_process.h"
#include "engine/user_kernel/device_code.h"
#include "engine/user_kernel/shared_library.h"
#include "engine/user_kernel/signature.h"
#include "schema/util/encoding.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestSource = 1'000'000;
constexpr Seconds kLongestCompilation{300};

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

// Returns a folder of the CUDA toolkit that the user named, or else of the usual ones.
std::vector<fs::path> toolkit_folders(const char* folder) {
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = variable(name); !root.empty()) return {fs::path(root) / folder};
  }
  return {fs::path("/usr/local/cuda") / folder, fs::path("/opt/cuda") / folder};
}

std::optional<SharedLibrary> find_nvrtc() {
  std::vector<fs::path> folders = toolkit_folders("lib64");
  folders.emplace_back();  // A name without a folder is left to the dynamic linker.
  for (const fs::path& folder : folders) {
    for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (const SharedLibrary library(folder / name); library.is_loaded()) return library;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_nvcc() {
  std::vector<fs::path> folders = toolkit_folders("bin");
  const std::vector<std::string> on_path = split(variable("PATH"), ':');
  folders.insert(folders.begin(), on_path.begin(), on_path.end());
  for (const fs::path& folder : folders) {
    if (folder.is_absolute() && access((folder / "nvcc").c_str(), X_OK) == 0)
      return folder / "nvcc";
  }
  return std::nullopt;
}

std::string read_bytes(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void check_readable(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (!error && access(file.c_str(), R_OK) != 0) error.assign(errno, std::generic_category());
  if (error)
    throw invalid("--kernel", "cannot read {}: {}.", quote(file.string()), error.message());
  if (size > kLargestSource) {
    throw invalid("--kernel", "takes a source file of up to {}, but {} has {}.",
                  format_bytes(kLargestSource), quote(file.string()),
                  format_bytes(static_cast<double>(size)));
  }
}

// Sets `log` to the compiler's lines. The types are those of nvrtc.h, which a build may lack.
std::optional<CompiledFile> run_nvrtc(const SharedLibrary& nvrtc, const fs::path& file,
                                      const std::string& text, const std::string& architecture,
                                      std::string& log) {
  void* program = nullptr;
  if (nvrtc.function<int(void**, const char*, const char*, int, const char* const*,
                         const char* const*)>("nvrtcCreateProgram")(
          &program, text.c_str(), file.c_str(), 0, nullptr, nullptr) != 0)
    return std::nullopt;
  const auto output = [&](const std::string& getter) {
    std::size_t size = 0;
    nvrtc.function<int(void*, std::size_t*)>((getter + "Size").c_str())(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) nvrtc.function<int(void*, char*)>(getter.c_str())(program, bytes.data());
    return bytes;
  };
  const std::string target = "-arch=" + architecture;
  const std::array options = {target.c_str()};
  std::optional<CompiledFile> compiled;
  if (nvrtc.function<int(void*, int, const char* const*)>("nvrtcCompileProgram")(
          program, options.size(), options.data()) == 0) {
    const std::string cubin = output("nvrtcGetCUBIN");
    compiled = {"NVRTC", output("nvrtcGetPTX"), {cubin.begin(), cubin.end()}};
  }
  log = output("nvrtcGetProgramLog");
  nvrtc.function<int(void**)>("nvrtcDestroyProgram")(&program);
  return compiled;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "vecbench-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "Cannot create " + name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// nvcc passes file names to a shell, so it gets a copy under a plain name. A #line directive and
// the include path keep the original's name in messages, and its headers within reach.
std::optional<CompiledFile> run_nvcc(const fs::path& nvcc, const fs::path& file,
                                     const std::string& text, const std::string& architecture,
                                     const std::stop_token& stop) {
  const TemporaryFolder folder;
  const fs::path source = folder.path() / "kernel.cu";
  std::string shown = printable(file.string());
  std::ranges::replace_if(shown, [](char c) { return c == '"' || c == '\\'; }, '_');
  std::ofstream(source) << "#line 1 \"" << shown << "\"\n" << text;
  fs::create_directory_symlink(fs::absolute(file).parent_path(), folder.path() / "headers");

  ChildProcess child(
      {.program = nvcc,
       .arguments = {nvcc, "-cubin", "-arch=" + architecture, "--keep", "--keep-dir", folder.path(),
                     "-I", folder.path() / "headers", "-o", folder.path() / "kernel.cubin", source},
       .output = STDERR_FILENO,
       .isolated = true},
      StuckProcesses());
  if (!child.wait(kLongestCompilation, stop)) {
    throw Problem(ProblemKind::unavailable,
                  stop.stop_requested()
                      ? "The compilation was cancelled."
                      : fmt::format("nvcc took more than {:g} s.", kLongestCompilation.count()));
  }
  if (child.exit_status() != 0) return std::nullopt;
  const std::string cubin = read_bytes(folder.path() / "kernel.cubin");
  return CompiledFile{
      "nvcc", read_bytes(folder.path() / "kernel.ptx"), {cubin.begin(), cubin.end()}};
}

}  // namespace

CompiledFile compile_kernels(const fs::path& file, const std::string& architecture,
                             const std::stop_token& stop) {
  check_readable(file);
  const std::string text = to_utf8(read_bytes(file));
  const std::optional<SharedLibrary> nvrtc = find_nvrtc();
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvrtc && !nvcc) {
    throw Problem(ProblemKind::unavailable,
                  "Compiling a kernel needs NVRTC or nvcc, and neither was found. Install the CUDA "
                  "toolkit, or set CUDA_HOME to it.");
  }
  std::string log;
  std::optional<CompiledFile> compiled;
  if (nvrtc) compiled = run_nvrtc(*nvrtc, file, text, architecture, log);
  if (nvcc && !(compiled && has_kernels(compiled->ptx))) {
    log.clear();
    compiled = run_nvcc(*nvcc, file, text, architecture, stop);
  }
  // The host code is never run, so a header that it lacks or an outdated call must not matter.
  if (nvrtc && !compiled) {
    compiled = run_nvrtc(*nvrtc, file, without_host_code(text), architecture, log);
    if (compiled) compiled->compiler += ", without the file's includes and host functions";
  }
  if (compiled || !nvcc) std::fputs(log.c_str(), stderr);  // Otherwise nvcc has said it all.
  if (compiled) return *compiled;
  throw invalid("--kernel", "{} does not compile for {}. The compiler's messages are above.{}",
                quote(file.string()), architecture,
                nvcc ? "" : " Kernels that use a header need nvcc, which was not found.");
}

}  // namespace vecbench
