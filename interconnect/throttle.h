#pragma once

#include <algorithm>
#include <cmath>

#include "support/types.h"

namespace heddle {

/// A wire or an array that serves one user at a time, in the order of booking. It counts fractions of a cycle, so
/// that any bandwidth can be set.
class Throttle {
 public:
  using Span = u64;  // in 1/256 cycle
  static constexpr Span cycle = 256;
  static Span span_of(double cycles) { return std::llround(cycles * cycle); }

  /// Takes the next free `span` from cycle `earliest` on, and returns the cycle in which it starts.
  Cycle book(Cycle earliest, Span span) {
    const Span start = std::max(booked_until_, earliest * cycle);
    booked_until_ = start + span;
    return start / cycle;
  }

  /// The first cycle that is not wholly booked.
  Cycle free_cycle() const { return booked_until_ / cycle; }

 private:
  Span booked_until_ = 0;
};

/// Adds up spans for a counter of whole cycles.
class SpanSum {
 public:
  /// How many more cycles are complete.
  u64 whole_cycles_after(Throttle::Span span) {
    const Throttle::Span sum = fraction_ + span;
    fraction_ = sum % Throttle::cycle;
    return sum / Throttle::cycle;
  }

 private:
  u16 fraction_ = 0;
};

}  // namespace heddle
