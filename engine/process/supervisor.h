#pragma once

#include <string_view>

namespace vecbench {

inline constexpr std::string_view kSupervisorCommand = "supervise";  // Its only argument.

// Acts as the supervisor of one command, which ends every process that the command has started once
// the command exits or the parent hangs up. Returns the exit status. A program that runs configured
// commands must call this when its only argument is kSupervisorCommand.
//
// The parent sends three lines of JSON: the arguments, the environment and the working directory.
// When the command ends, the answer is an empty line for success, or else says what happened.
int run_supervisor();

}  // namespace vecbench
