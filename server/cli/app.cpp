#include "server/cli/app.h"

#include <fcntl.h>

#include <csignal>

#include "engine/process/supervisor.h"
#include "engine/runner/main.h"
#include "engine/runner/protocol.h"
#include "server/cli/commands.h"
#include "server/service/log.h"

namespace vecbench::cli {
namespace {

// Resets file descriptors and signal handling that the parent process may have left unusual.
void prepare_process() {
  // A closed stderr would give its number to the lock file or a socket, and the log would go there.
  for (int standard = 0; standard <= 2; ++standard) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, a runner's exit status is lost.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A write past a size limit is then an error like a full disk.
}

// Finds the command's name, even if the other arguments cannot be parsed.
std::optional<CommandName> named_command(int argc, const char* const* argv) {
  for (int i = 1; i < argc; ++i) {
    if (const auto position = find_name(argv[i], names_of(CommandName{})))
      return static_cast<CommandName>(*position);
  }
  return std::nullopt;
}

// An error must not look like a verdict. A node may be drained on a 1 or 2 from `check` or
// `report`, and a driver rolled back on a 1 from `gate`.
int status_of_error(std::optional<CommandName> command, int usual) {
  if (command == CommandName::check || command == CommandName::report) return 3;
  return command == CommandName::gate && usual == 1 ? 3 : usual;
}

}  // namespace

int run_app(int argc, const char* const* argv, const Catalog& catalog) {
  const std::optional<CommandName> command = named_command(argc, argv);
  try {
    if (argc == 2 && argv[1] == kRunnerCommand) return run_runner(catalog);
    if (argc == 2 && argv[1] == kSupervisorCommand) return run_supervisor();
    prepare_process();
    const std::optional<Invocation> args = parse_arguments(argc, argv, catalog);
    if (!args) return 0;
    const auto usual = args->command == CommandName::serve ? log::Level::info : log::Level::error;
    log::set_level(args->parse("log-level", parse_name<log::Level>).value_or(usual));
    return command_for(args->command).run(*args);
  } catch (const Problem& problem) {
    print_message("{}", problem.what());
    return status_of_error(command, exit_status_of(problem));
  } catch (const std::exception& error) {
    print_message("{}", error.what());
    return status_of_error(command, 1);
  }
}

}  // namespace vecbench::cli
