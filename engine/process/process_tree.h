#pragma once

#include <sys/types.h>

#include <vector>

// Reads from /proc how processes are related. Any of them may have ended by the time of the answer.
namespace vecbench {

std::vector<pid_t> children_of(pid_t parent);
std::vector<pid_t> descendants_of(pid_t ancestor);

// Returns whether our process ids are the machine's own, which in a container they are not.
bool is_in_first_pid_namespace();

}  // namespace vecbench
