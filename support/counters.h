#pragma once

#include <map>
#include <string>
#include <systemc>
#include <vector>

#include "support/types.h"

namespace heddle {

class Counter;

/// The counters of one block. As a member of the module, it lets a CounterIndex find them.
class CounterSet : public sc_core::sc_object {
 public:
  struct Entry {
    const char* name;
    const char* meaning;
    const Counter* counter;
  };

  CounterSet() : sc_object("counters") {}
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  friend class Counter;
  std::vector<Entry> entries_;
};

/// Counts one kind of event in one block. Where Nsight Compute has a name for it, that is its name, less ".sum".
class Counter {
 public:
  Counter(CounterSet& set, const char* name, const char* meaning) { set.entries_.push_back({name, meaning, this}); }
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  void operator++() { ++value_; }
  void operator+=(u64 amount) { value_ += amount; }
  u64 value() const { return value_; }

 private:
  u64 value_ = 0;
};

/// One counter over all the blocks that have it.
struct CounterTotal {
  u64 sum = 0;
  u64 max = 0;
  unsigned instances = 0;
  const char* meaning = "";

  double average() const { return static_cast<double>(sum) / instances; }
};
using CounterTotals = std::map<std::string, CounterTotal, std::less<>>;

/// Every counter below one object of the hierarchy.
class CounterIndex {
 public:
  using Sample = std::vector<u64>;

  explicit CounterIndex(const sc_core::sc_object& root);

  Sample sample() const;
  /// What was counted after `earlier`, or from the start.
  CounterTotals since(const Sample& earlier = {}) const;

 private:
  struct Name {
    std::string text;
    const char* meaning;
  };
  struct Instance {
    const Counter* counter;
    unsigned name;
  };

  std::vector<Name> names_;
  std::vector<Instance> instances_;  // in the order of the blocks, which is that of the host's memory
};

}  // namespace heddle
