#pragma once

#include <functional>
#include <list>

#include "host/launch_sampler.h"
#include "host/machine.h"

namespace heddle {

/// Runs work on one GPU, and tells what it counted during each launch.
class LaunchMeter {
 public:
  /// The result is complete only if the outcome has no failure.
  using Report = std::function<void(const LaunchResult&, const WorkOutcome&)>;

  /// The times of results count from `origin_seconds`. If it `samples`, it decides which launches are timed.
  LaunchMeter(Machine::Board& board, bool samples, double origin_seconds = 0)
      : board_(board), origin_seconds_(origin_seconds) {
    if (samples) sampler_.emplace();
  }

  /// `described` is what is known of the result beforehand. Throws InputError.
  void start(LaunchRequest request, LaunchResult described, Report report);
  /// A copy or a fill adds to the counters of the launches beside it.
  template <class Request>
  void start(const Request& request, Ended ended) {
    board_.driver.start(request, [this, ended = std::move(ended)](const WorkOutcome& outcome) {
      --transfers_;
      ended(outcome.since(origin_seconds_));
    });
    ++transfers_;
    mark_overlap();
  }

  /// The launch that has been running longest, or null, and how many blocks the GPU has finished since it began.
  const LaunchResult* oldest() const { return running_.empty() ? nullptr : &running_.front().result; }
  u64 blocks_since_oldest() const;

 private:
  struct Running {
    LaunchResult result;
    CounterIndex::Sample counters_at_start;  // empty until then
  };

  void begin_counting(Running& launch);
  void mark_overlap();

  Machine::Board& board_;
  const double origin_seconds_;
  std::optional<LaunchSampler> sampler_;
  std::list<Running> running_;
  unsigned transfers_ = 0;
};

}  // namespace heddle
