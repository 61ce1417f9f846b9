#pragma once

#include <map>
#include <set>
#include <vector>

#include "host/results/launch_result.h"

namespace heddle {

/// Picks the launches of one GPU that --sample times. Each group of like launches is timed until one of them has found
/// the caches warm, and again if its work drifts away from that sample's.
class LaunchSampler {
 public:
  /// So many timed launches in a row warm the caches, which a functional launch leaves empty.
  static constexpr unsigned warming_launches = 2;
  /// A group that never comes after timed launches makes do with cold caches after so many tries.
  static constexpr unsigned most_tries = 4;
  /// The share by which the instructions of a launch may differ from those of a sample that stands for it.
  static constexpr double tolerance = 0.1;

  /// For each launch in the order in which they start.
  LaunchResult::Role role_of(const LaunchResult& described);
  void take_note(const LaunchResult& ended);

 private:
  struct Group {
    bool needs_sample = true;
    unsigned tries = 0;
    unsigned strays = 0;  // launches in a row that no sample stands for
    std::optional<u64> last_start;
    std::optional<u64> expected_start;
    std::vector<double> sampled_instructions;
  };

  std::map<LaunchKind, Group> groups_;
  std::multiset<u64> expected_starts_;  // of groups that need a sample
  u64 starts_ = 0;
  u64 timed_in_a_row_ = 0;
};

}  // namespace heddle
