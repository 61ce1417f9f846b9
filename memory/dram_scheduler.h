#pragma once

#include <optional>
#include <utility>

#include "interconnect/payload.h"
#include "memory/dram_timing.h"

namespace heddle {

/// What the pseudo-channels of one kind have in common, in DRAM cycles.
struct DramPolicy {
  explicit DramPolicy(const DramConfig& config);

  struct Direction {
    DramCommand command;
    unsigned entries;
    unsigned activate_cycles;
    unsigned data_delay_cycles;
  };

  std::array<Direction, 2> directions;  // reads, then writes
  unsigned precharge_cycles;
  unsigned burst_cycles;
  unsigned patience_cycles;
  unsigned drain_start;
  unsigned drain_batch;
  unsigned banks;
  unsigned banks_per_refresh;
  Cycle refresh_period;
  DramRules rules;
};

/// The queues and the FR-FCFS scheduler of one pseudo-channel. It chooses a request as long before its data slot as
/// a precharge and an activate take, and books all of its commands at once.
class DramScheduler {
 public:
  struct Request {
    Transaction* read = nullptr;  // null for a write, which has been answered
    u32 row = 0;
    u8 bank = 0;
    u8 bursts = 1;
    u8 port = 0;

    bool is_write() const { return read == nullptr; }
  };
  struct Booking {
    Request request;
    Cycle data_end;
    bool row_hit;
  };

  explicit DramScheduler(const DramPolicy& policy);

  bool has_room(bool for_write) const { return queue(for_write).size < direction(for_write).entries; }
  /// Needs has_room().
  void add(const Request& request, Cycle now);

  /// Nothing can be booked before this cycle; `never` if nothing waits.
  Cycle next_decision() const { return next_decision_; }
  /// Books the best request, or else moves next_decision() beyond `now`.
  std::optional<Booking> decide(Cycle now);

  /// Catches up with the refreshes that were due, so that idling is free. Returns how many banks they were for.
  u64 refresh_until(Cycle now) { return now >= next_refresh_ ? refresh(now) : 0; }

 private:
  using Link = u16;
  static constexpr Link no_entry = 0xffff;
  static constexpr u32 closed = 0xffffffff;

  struct alignas(32) Entry {
    Request request;
    Cycle arrival;
    Link next;
  };
  struct Bank {
    u32 open_row = closed;
    /// Its reads and its writes: by age, but with the requests to one row together.
    std::array<Link, 2> heads{no_entry, no_entry};
  };
  struct Queue {
    u16 size = 0;
    u8 waiting_banks = 0;
    std::array<u8, DramConfig::most_banks> turns{};  // those banks, the one that has waited longest first
  };
  struct Choice {
    unsigned turn;
    Cycle column_cycle;
  };

  static unsigned side(bool writes) { return writes ? 1 : 0; }
  const Queue& queue(bool writes) const { return queues_[side(writes)]; }
  const DramPolicy::Direction& direction(bool writes) const { return policy_->directions[side(writes)]; }
  Cycle lead() const { return policy_->precharge_cycles + direction(writing_).activate_cycles; }

  Link* place_for(const Request& request, Cycle now);
  void choose_direction(Cycle now);
  void plan(Cycle now);
  Cycle column_cycle(unsigned bank, Cycle now) const;
  Choice choose(Cycle now) const;
  Request remove(unsigned turn);
  Booking book(const Request& request, Cycle now);
  void close_row(unsigned bank, Cycle earliest);
  u64 refresh(Cycle now);

  const DramPolicy* policy_;
  Cycle next_decision_ = never;
  Cycle next_refresh_;
  Cycle last_write_arrival_ = 0;
  bool writing_ = false;
  u8 next_refresh_bank_ = 0;
  Link free_ = no_entry;
  unsigned writes_before_reads_ = 0;
  std::vector<Entry> entries_;
  std::array<Queue, 2> queues_;
  std::array<Bank, DramConfig::most_banks> banks_;
  DramTiming timing_;
};

}  // namespace heddle
