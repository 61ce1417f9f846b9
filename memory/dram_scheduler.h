#pragma once

#include <optional>
#include <utility>

#include "interconnect/payload.h"
#include "memory/dram_timing.h"

namespace heddle {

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

  explicit DramScheduler(const DramConfig& config);

  bool has_room(bool for_write) const { return queue(for_write).size < queue(for_write).capacity; }
  /// Needs has_room().
  void add(const Request& request, Cycle now);

  /// Nothing can be booked before this cycle; `never` if nothing waits.
  Cycle next_decision() const { return next_decision_; }
  /// Books the best request, or else moves next_decision() beyond `now`.
  std::optional<Booking> decide(Cycle now);

  /// Bank refreshes since the last call. They are caught up with when a request needs it, so that idling is free.
  u64 take_refreshes() { return std::exchange(refreshes_, 0); }

 private:
  using Link = u16;
  static constexpr Link no_entry = 0xffff;
  static constexpr u32 closed = 0xffffffff;

  struct Entry {
    Request request;
    Cycle arrival;
    Link next;
  };
  /// A list for each bank: by age, but with the requests to one row together.
  struct Queue {
    unsigned capacity;
    unsigned size = 0;
    u64 waiting_banks = 0;
    std::vector<Link> heads;
  };
  struct Choice {
    unsigned bank;
    Cycle column_cycle;
  };

  const Queue& queue(bool writes) const { return queues_[writes ? 1 : 0]; }
  Queue& queue(bool writes) { return queues_[writes ? 1 : 0]; }
  DramCommand column_command() const { return writing_ ? DramCommand::write : DramCommand::read; }

  Link* place_for(const Request& request, Cycle now);
  void choose_direction(Cycle now);
  void plan(Cycle now);
  Choice choose(Cycle now) const;
  Booking book(unsigned bank, Cycle now);
  void close_row(unsigned bank, Cycle earliest);
  void refresh_until(Cycle now);

  Cycle next_decision_ = never;
  Cycle next_refresh_;
  Cycle last_write_arrival_ = 0;
  bool writing_ = false;
  unsigned writes_before_reads_ = 0;
  Link free_ = no_entry;
  std::array<Queue, 2> queues_;
  std::vector<Entry> entries_;
  std::vector<u32> open_rows_;
  DramTiming timing_;

  const unsigned precharge_cycles_;
  const std::array<unsigned, 2> activate_cycles_;  // before a read, and before a write
  const std::array<unsigned, 2> data_delay_cycles_;
  const unsigned burst_cycles_;
  const unsigned patience_cycles_;
  const unsigned drain_start_;
  const unsigned drain_batch_;
  const unsigned banks_per_refresh_;
  const unsigned refresh_period_;
  unsigned next_refresh_bank_ = 0;
  u64 refreshes_ = 0;
};

}  // namespace heddle
