#pragma once

#include <array>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "support/types.h"

namespace heddle {

/// Calls actions in the cycles that they ask for. Within a cycle each is called once, in the order in which they
/// were added, so that no result depends on who asked first.
class TimingWheel {
 public:
  unsigned add(std::function<void()> action);

  /// The cycle that runs, or that ran last.
  Cycle now() const { return now_; }

  /// `cycle` must lie after now().
  void schedule(unsigned action, Cycle cycle) {
    if (cycle - now_ >= buckets) [[unlikely]] {
      far_.emplace(cycle, action);
      return;
    }
    mark(action, cycle);
  }

  /// The first cycle after now() that has an action, or `never`.
  Cycle next_cycle() const {
    const unsigned following = (now_ + 1) % buckets;
    return (occupied_[following / 64] >> following % 64 & 1) != 0 ? now_ + 1 : search();
  }

  /// Runs the actions of `cycle`, which must be next_cycle().
  void run(Cycle cycle) {
    now_ = cycle;
    if (!far_.empty()) [[unlikely]] {
      bring_near();
    }
    const unsigned bucket = cycle % buckets;
    occupied_[bucket / 64] &= ~(u64{1} << bucket % 64);
    const std::function<void()>* first = actions_.data();
    for (auto& group : due_) {
      for (const unsigned action : SetBits{std::exchange(group[bucket], 0)}) first[action]();
      first += 64;
    }
  }

 private:
  static constexpr unsigned buckets = 256;
  using Wake = std::pair<Cycle, unsigned>;

  void mark(unsigned action, Cycle cycle) {
    const unsigned bucket = cycle % buckets;
    due_[action / 64][bucket] |= u64{1} << action % 64;
    occupied_[bucket / 64] |= u64{1} << bucket % 64;
  }
  Cycle search() const;
  void bring_near();

  Cycle now_ = 0;
  std::array<u64, buckets / 64> occupied_{};
  std::vector<std::array<u64, buckets>> due_;  // a bit for each action, in groups of 64
  std::vector<std::function<void()>> actions_;
  std::priority_queue<Wake, std::vector<Wake>, std::greater<>> far_;
};

}  // namespace heddle
