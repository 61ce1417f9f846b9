#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "support/prefetch.h"
#include "support/timing_wheel.h"

namespace heddle {

class Clock;
class Crew;

/// Groups of one clock's sleepers that can act on an edge at the same time, each on a thread of the host.
///
/// What an island touches on an edge, no other island does. Nor may it matter whether it acts before or after the
/// clock's other sleepers, which follow on SystemC's thread. It may wake anybody: that is put off until all islands
/// are done, and then happens in the order of one thread. So no result depends on the threads.
class Islands {
 public:
  struct Wake {
    Clock* clock;
    TimingWheel::Action action;
    Cycle cycle;
  };

  explicit Islands(TimingWheel& wheel) : wheel_(wheel) {}

  unsigned count() const { return islands_.size(); }
  /// How many the clock has so far.
  unsigned sleepers() const { return wheel_.size(); }
  /// Puts the sleepers from the one numbered `first` on an island: the newest, or with count() a new one.
  void settle(unsigned first, unsigned island);

  /// The crew must outlive the simulation.
  void share_with(Crew& crew) { crew_ = &crew; }
  /// Islands that for a while touch the same state must take turns.
  void take_turns(bool in_turns) { in_turns_ = in_turns; }
  /// An edge on which fewer of their sleepers act is quicker on one thread.
  unsigned least_sleepers = 2;

  bool are_worth_threads() const { return crew_ != nullptr && !in_turns_ && sleepers_due() >= least_sleepers; }
  /// Lets those act that are due, and then hands their wishes to `wake`.
  void run(void (*wake)(const Wake&));

  static bool act_on_this_thread();
  /// Keeps the wish for later if an island has made it, and tells whether that is so.
  static bool postpone(const Wake& wake);

 private:
  /// Some sleepers of one group of the wheel.
  struct Members {
    TimingWheel::Group* group;
    u64 bits;
  };
  struct alignas(host_line_bytes) Island {
    std::vector<Members> members;
    std::vector<Wake> wakes;
    std::exception_ptr failure;
  };

  unsigned sleepers_due() const;
  u64 due(Members members) const { return members.group->due[wheel_.now() % TimingWheel::buckets] & members.bits; }
  void act(Island& island) const;

  Crew* crew_ = nullptr;
  bool in_turns_ = false;
  TimingWheel& wheel_;
  std::vector<Members> settled_;  // of all islands
  std::vector<Island> islands_;
};

}  // namespace heddle
