#pragma once

#include <cassert>
#include <utility>
#include <vector>

#include "support/types.h"

namespace heddle {

/// A queue in a ring that grows to the deepest use and then allocates no more. Its user enforces any limit.
template <class T>
class Fifo {
 public:
  bool empty() const { return head_ == tail_; }
  unsigned size() const { return tail_ - head_; }
  T& operator[](unsigned position) { return slots_[(head_ + position) & mask_]; }
  const T& operator[](unsigned position) const { return slots_[(head_ + position) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }

  void push(T value) {
    if (size() > mask_) [[unlikely]] {
      grow();
    }
    slots_[tail_++ & mask_] = std::move(value);
  }

  T pop() {
    assert(!empty());
    return std::move(slots_[head_++ & mask_]);
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(slots_.size() * 2);
    const unsigned count = size();
    for (unsigned i = 0; i < count; ++i) larger[i] = std::move((*this)[i]);
    slots_ = std::move(larger);
    mask_ = slots_.size() - 1;
    head_ = 0;
    tail_ = count;
  }

  unsigned head_ = 0;
  unsigned tail_ = 0;
  unsigned mask_ = 1;
  std::vector<T> slots_ = std::vector<T>(2);
};

/// A queue whose entries come out in order, each no earlier than its own cycle.
template <class T>
class TimedFifo {
 public:
  bool empty() const { return entries_.empty(); }
  unsigned size() const { return entries_.size(); }
  bool ready(Cycle now) const { return next_cycle_ <= now; }
  /// When the first entry is due; `never` if there is none.
  Cycle next_cycle() const { return next_cycle_; }
  T& front() { return entries_.front().value; }

  template <class Function>
  void for_each_before(Cycle end, Function function) const {
    for (unsigned i = 0; i < entries_.size() && entries_[i].due < end; ++i) function(entries_[i].value);
  }

  void push(T value, Cycle due) {
    if (empty()) next_cycle_ = due;
    entries_.push({std::move(value), due});
  }

  T pop() {
    T value = entries_.pop().value;
    next_cycle_ = empty() ? never : entries_.front().due;
    return value;
  }

 private:
  struct Entry {
    T value;
    Cycle due;
  };

  Cycle next_cycle_ = never;
  Fifo<Entry> entries_;
};

}  // namespace heddle
