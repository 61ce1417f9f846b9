#pragma once

#include <ostream>

#include "host/command_line.h"

namespace heddle {

/// Does what the command line asks, once in a process, and prints the results to `out`. Throws InputError and
/// ProgramFault.
void execute(const CommandLine& line, std::ostream& out);

}  // namespace heddle
