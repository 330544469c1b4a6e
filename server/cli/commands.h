#pragma once

#include "server/cli/client.h"
#include "server/cli/output.h"

namespace vecbench::cli {

// The commands of the command line. Each returns its exit status, or throws.
using CommandFunction = int(const Invocation& args);

CommandFunction serve_command, run_command, check_command, import_command, backup_command;
CommandFunction devices_command, retire_command, evidence_command, rank_command, compare_command;
CommandFunction findings_command, incidents_command, exclude_command, pause_command, resume_command;
CommandFunction maintenance_command;
CommandFunction run_kernel_command;  // For `run --kernel`.
CommandFunction units_command, rules_command, offenders_command;
CommandFunction runs_command, history_command, imports_command, delete_command;
CommandFunction report_command, gate_command;
CommandFunction change_findings_command;  // For acknowledge, accept and resolve.

struct Command {
  std::string_view summary;  // For --help.
  CommandFunction* run;
  std::string_view operand = {};  // What --help calls its positional arguments, if it has any.
  std::size_t operands = 0;       // The exact number of them, or 0 for one or more.
  bool may_omit_operands = false;
};

const Command& command_for(CommandName name);

// Returns 2 for bad usage, and 1 for any other problem.
int exit_status_of(const Problem& problem);

}  // namespace vecbench::cli
