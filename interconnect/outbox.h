#pragma once

#include <algorithm>
#include <cmath>

#include "interconnect/payload.h"
#include "support/fifo.h"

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

/// Asks the host to bring some bytes into its caches. With tens of thousands of transactions in flight, waiting for
/// the host's memory would take most of the run time, so blocks ask a modelled cycle before they need them.
inline void prefetch(const void* start, unsigned bytes) {
  constexpr unsigned host_line_bytes = 64;
  for (unsigned offset = 0; offset < bytes; offset += host_line_bytes) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
}

/// The same for a transaction's attributes, and the first members of a type derived from it.
inline void prefetch(const Transaction& transaction) { prefetch(&transaction, sizeof transaction + sizeof(Hints)); }

/// What waits to leave by one port, in order. Its user enforces any limit.
class Outbox {
 public:
  bool empty() const { return queue_.next_cycle() == never; }
  unsigned size() const { return queue_.size(); }
  void post(Transaction& transaction, Cycle due) { queue_.push(&transaction, due); }

  /// Sends the oldest entry if it is due and the port may send. Tells whether it did.
  template <class Port>
  bool send(Port& port, Cycle now) {
    if (!queue_.ready(now) || !port.can_send()) return false;
    port.send(*queue_.pop());
    return true;
  }

  /// The same for an entry that has waited long, and that its receiver will look at.
  template <class Port>
  bool prefetch_and_send(Port& port, Cycle now) {
    if (queue_.ready(now)) prefetch(*queue_.front());
    return send(port, now);
  }

  /// When to try again. A port that may not send wakes its owner itself.
  template <class Port>
  Cycle next_try(const Port& port) const {
    return port.can_send() ? queue_.next_cycle() : never;
  }

 private:
  TimedFifo<Transaction*> queue_;
};

}  // namespace heddle
