#pragma once

#include <string>
#include <vector>

#include "host/report/profile.h"
#include "host/results/run_result.h"

// How results get from a program to `heddle exec`: each is a line, appended to a file as soon as it is known. So they
// survive a crash, and the program may be many processes.

namespace heddle {

struct Journal {
  /// The first so many timed launches keep their counters in any case.
  static constexpr std::size_t always_detailed = 10;

  RunResult result;
  std::vector<std::string> refusals;  // why device code could not run at all
  bool has_fault = false;
  Profile profile;  // of the process that timed the most grids
};

/// They do nothing if `file` is empty.
void add_to_journal(const std::string& file, const LaunchResult& launch);
void add_to_journal(const std::string& file, const CopyResult& copy);
void add_to_journal(const std::string& file, const std::vector<LinkResult>& links);
/// Comes when the process ends, with what each of its GPUs has counted.
void add_to_journal(const std::string& file, const std::vector<CounterTotals>& counted, const Profile& profile);
void add_refusal_to_journal(const std::string& file, const std::string& reason);
void add_fault_to_journal(const std::string& file);

/// Skips a line that was cut short.
Journal read_journal(const std::string& file, bool keeps_details);

}  // namespace heddle
