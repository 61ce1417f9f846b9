#pragma once

#include <string>
#include <vector>

#include "host/launch_result.h"

// How results get from a program to `heddle exec`: each is a line, appended to a file as soon as it is known. So they
// survive a crash, and the program may be many processes.

namespace heddle {

struct Journal {
  std::vector<LaunchResult> launches;  // in the order of their ends
  std::vector<std::string> refusals;   // why device code could not run at all
};

void add_to_journal(const std::string& file, const LaunchResult& launch);
void add_refusal_to_journal(const std::string& file, const std::string& reason);

/// Skips a line that was cut short.
Journal read_journal(const std::string& file);

}  // namespace heddle
