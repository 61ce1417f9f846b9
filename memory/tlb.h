#pragma once

#include <array>
#include <vector>

#include "interconnect/input_ports.h"
#include "support/counters.h"
#include "support/parameters.h"

namespace heddle {

struct TlbLevelConfig {
  unsigned pages = 16;
  unsigned page_kib = 2048;
  unsigned miss_cycles = 20;
  bool starts_warm = false;

  void describe(Parameters& p);
};

struct TlbConfig {
  TlbLevelConfig level1;
  TlbLevelConfig level2{.pages = 256, .page_kib = 32768, .miss_cycles = 600, .starts_warm = true};
  unsigned queue_entries = 32;

  void describe(Parameters& p);
};

/// One fully associative level of translations, with LRU replacement.
class TlbLevel {
 public:
  explicit TlbLevel(const TlbLevelConfig& config);

  /// Tells whether the page is present, and makes it so.
  bool look_up(u64 address);

 private:
  const TlbLevelConfig config_;
  const unsigned page_bits_;
  std::vector<u64> pages_;  // the most recent first
};

/// The TLBs between an SM's caches and the crossbar. Every address maps to itself; a miss costs time. Misses overlap,
/// but requests leave in the order in which they came.
class Tlb : public sc_core::sc_module, private UntimedRelay {
 public:
  Tlb(const sc_core::sc_module_name& name, const TlbConfig& config, Clock& clock, unsigned inputs);

 private:
  void tick();
  unsigned translation_cycles(u64 address);
  unsigned debug(Transaction& transaction) override;

  const TlbConfig config_;
  Sleeper tick_;
  TlbLevel level1_;
  TlbLevel level2_;
  TimedFifo<Transaction*> translating_;

  CounterSet counters_;
  Counter lookups_{counters_, "tlb__lookups", "requests translated"};
  Counter level1_misses_{counters_, "tlb__level1_misses", "those that missed the first level"};
  Counter level2_misses_{counters_, "tlb__level2_misses", "those that walked the page table"};

 public:
  InputPorts in;
  InitiatorPort out;
};

}  // namespace heddle
