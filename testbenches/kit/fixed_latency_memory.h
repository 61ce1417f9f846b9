#pragma once

#include <cstring>
#include <vector>

#include "interconnect/port.h"

namespace heddle {

/// A memory of `bytes` from address 0. It takes one request every `interval` cycles, and answers `latency` cycles
/// after the request arrived or, if it had to wait, could have arrived. It performs atomics.
class FixedLatencyMemory : public sc_core::sc_module, private UntimedTarget {
 public:
  struct Options {
    Cycle latency = 100;
    Cycle interval = 1;
    unsigned queue_entries = 4;
    std::size_t bytes = std::size_t{1} << 22;
    bool grants_direct_access = true;
  };
  struct Seen {
    tlm::tlm_command command;
    u64 address;
    unsigned sectors;
    Hints::Source source;
    Cycle cycle;
  };

  FixedLatencyMemory(const sc_core::sc_module_name& name, Clock& clock, const Options& options);

  template <class T>
  void store(u64 address, const T& value) {
    std::memcpy(&bytes_.at(address), &value, sizeof value);
  }
  template <class T>
  T load(u64 address) const {
    T value;
    std::memcpy(&value, &bytes_.at(address), sizeof value);
    return value;
  }

  /// The timed requests, in the order in which they were taken.
  const std::vector<Seen>& seen() const { return seen_; }
  unsigned reads() const { return count(tlm::TLM_READ_COMMAND); }
  unsigned writes() const { return count(tlm::TLM_WRITE_COMMAND); }

 private:
  void tick();
  void perform(Transaction& transaction);
  unsigned count(tlm::tlm_command command) const;
  void blocking(Transaction& transaction, sc_core::sc_time& delay) override;
  unsigned debug(Transaction& transaction) override;
  bool direct(Transaction& transaction, tlm::tlm_dmi& grant) override;

  const Options options_;
  Sleeper tick_;
  Cycle free_at_ = 0;
  std::vector<u8> bytes_;
  std::vector<Seen> seen_;
  TimedFifo<Transaction*> responses_;

 public:
  TargetPort in;
};

}  // namespace heddle
