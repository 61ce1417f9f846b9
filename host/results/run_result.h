#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/results/launch_result.h"

namespace heddle {

/// One copy or fill.
struct CopyResult {
  u64 number = 0;      // among the copies of the workload or the program
  unsigned round = 0;  // of --repeat
  std::string from;    // "host", a GPU, or "constant" for a fill
  std::string to;
  u64 bytes = 0;
  bool functional = false;
  Slot slot;
};

/// What one direction of a link has carried.
struct LinkResult {
  std::string from;
  std::string to;
  std::string kind;
  double peak_bytes_per_second = 0;
  std::map<std::string, u64> counters;
};

/// Whether a buffer holds what its workload expects.
struct CheckResult {
  std::string buffer;
  std::optional<std::string> errors;
};

/// All that a workload or a program has done.
struct RunResult {
  std::vector<LaunchResult> launches;
  std::vector<CopyResult> copies;
  std::vector<LinkResult> links;
  std::vector<CheckResult> checks;
  std::vector<CounterTotals> counted;  // by each GPU from the first step to the last; nothing after a crash
  bool is_sampled = false;

  /// From the order in which they ended into the order in which they were given.
  void sort() {
    const auto place = [](const auto& result) { return std::pair(result.round, result.number); };
    std::ranges::stable_sort(launches, {}, place);
    std::ranges::stable_sort(copies, {}, place);
  }

  /// Until the end of the last timed launch or copy. A sampled run has only an Estimate.
  double seconds() const {
    if (is_sampled) return 0;
    double end = 0;
    for (const LaunchResult& launch : launches) end = std::max(end, launch.cycles ? launch.slot.end_seconds : 0);
    for (const CopyResult& copy : copies) end = std::max(end, copy.functional ? 0 : copy.slot.end_seconds);
    return end;
  }
};

}  // namespace heddle
