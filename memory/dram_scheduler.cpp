#include "memory/dram_scheduler.h"

#include <cmath>

namespace heddle {
namespace {

unsigned write_buffer_share(const DramConfig& config, double fraction) {
  return std::max(1U, static_cast<unsigned>(std::lround(config.write_entries * fraction)));
}

}  // namespace

DramPolicy::DramPolicy(const DramConfig& config)
    : directions{{{DramCommand::read, config.read_entries, config.cycles(config.timing.rcd_read_ns),
                   config.cycles(config.timing.cl_ns)},
                  {DramCommand::write, config.write_entries, config.cycles(config.timing.rcd_write_ns),
                   config.cycles(config.timing.cwl_ns)}}},
      precharge_cycles(config.cycles(config.timing.rp_ns)),
      burst_cycles(config.burst_cycles),
      patience_cycles(config.cycles(config.patience_ns)),
      drain_start(write_buffer_share(config, config.drain_start_fraction)),
      drain_batch(write_buffer_share(config, config.drain_start_fraction - config.drain_stop_fraction)),
      banks(config.banks()),
      banks_per_refresh(config.refresh == DramConfig::Refresh::per_bank ? 1 : banks),
      refresh_period(config.refresh == DramConfig::Refresh::none
                         ? never
                         : divide_up(config.cycles(config.timing.refi_ns), banks / banks_per_refresh)),
      rules(config) {}

DramScheduler::DramScheduler(const DramPolicy& policy)
    : policy_(&policy), next_refresh_(policy.refresh_period), timing_(policy.rules) {}

void DramScheduler::add(const Request& request, Cycle now) {
  if (free_ == no_entry) {
    free_ = entries_.size();
    entries_.push_back({.next = no_entry});
  }
  Queue& target = queues_[side(request.is_write())];
  ++target.size;
  if (banks_[request.bank].heads[side(request.is_write())] == no_entry)
    target.turns[target.waiting_banks++] = request.bank;
  const Link entry = std::exchange(free_, entries_[free_].next);
  Link* place = place_for(request, now);
  entries_[entry] = {request, now, std::exchange(*place, entry)};
  if (request.is_write()) last_write_arrival_ = now;
  plan(now);
}

/// Behind the last request to the same row, or first if its row is open; but never ahead of one out of patience.
DramScheduler::Link* DramScheduler::place_for(const Request& request, Cycle now) {
  Bank& bank = banks_[request.bank];
  Link* link = &bank.heads[side(request.is_write())];
  Link* place = bank.open_row == request.row ? link : nullptr;
  while (*link != no_entry) {
    Entry& other = entries_[*link];
    link = &other.next;
    if (other.request.row == request.row) {
      place = link;
    } else if (now - other.arrival >= policy_->patience_cycles) {
      place = nullptr;
    }
  }
  return place != nullptr ? place : link;
}

/// Writes go in batches, since turning the bus round is dear. Reads get at least one turn between two batches.
void DramScheduler::choose_direction(Cycle now) {
  const unsigned reads = queue(false).size;
  const unsigned writes = queue(true).size;
  const bool buffer_filled = writes >= policy_->drain_start;
  if (writing_) {
    writing_ = writes > 0 && (reads == 0 || writes_before_reads_ > 0);
  } else if (reads == 0 && writes > 0 && (buffer_filled || now >= last_write_arrival_ + policy_->patience_cycles)) {
    writing_ = true;
    writes_before_reads_ = buffer_filled ? policy_->drain_batch : 0;
  }
}

void DramScheduler::plan(Cycle now) {
  choose_direction(now);
  if (queue(writing_).size > 0) {
    next_decision_ = std::max(timing_.earliest(direction(writing_).command), lead()) - lead();
  } else {
    next_decision_ = queue(true).size > 0 ? last_write_arrival_ + policy_->patience_cycles : never;
  }
}

std::optional<DramScheduler::Booking> DramScheduler::decide(Cycle now) {
  choose_direction(now);
  const Choice choice = choose(now);
  if (choice.column_cycle > now + lead()) {
    next_decision_ = choice.column_cycle - lead();
    return std::nullopt;
  }
  const Booking booking = book(remove(choice.turn), now);
  if (writing_) {
    if (writes_before_reads_ > 0) --writes_before_reads_;
  } else if (queue(true).size >= policy_->drain_start) {
    writing_ = true;
    writes_before_reads_ = policy_->drain_batch;
  }
  plan(now);
  return booking;
}

/// When the first request of a bank could have its read or write command.
Cycle DramScheduler::column_cycle(unsigned bank, Cycle now) const {
  const Cycle cycle = std::max(now, timing_.earliest(direction(writing_).command, bank));
  const u32 open_row = banks_[bank].open_row;
  if (open_row == entries_[banks_[bank].heads[side(writing_)]].request.row) return cycle;
  const Cycle precharged =
      open_row == closed ? now
                         : std::max(now, timing_.earliest(DramCommand::precharge, bank)) + policy_->precharge_cycles;
  const Cycle activated = std::max(precharged, timing_.earliest(DramCommand::activate, bank));
  return std::max(cycle, activated + direction(writing_).activate_cycles);
}

/// The bank that can have the data bus soonest; among equals, the one that has waited longest.
DramScheduler::Choice DramScheduler::choose(Cycle now) const {
  const Queue& source = queue(writing_);
  const Cycle bus_free = std::max(now, timing_.earliest(direction(writing_).command));
  Choice best{0, never};
  for (unsigned turn = 0; turn < source.waiting_banks && best.column_cycle > bus_free; ++turn) {
    const Cycle cycle = column_cycle(source.turns[turn], now);
    if (cycle < best.column_cycle) best = {turn, cycle};
  }
  return best;
}

/// Takes out the first request of a bank. If the bank has more, it goes to the end of the line.
DramScheduler::Request DramScheduler::remove(unsigned turn) {
  Queue& source = queues_[side(writing_)];
  Link& head = banks_[source.turns[turn]].heads[side(writing_)];
  const Link entry = head;
  const Request request = entries_[entry].request;
  head = std::exchange(entries_[entry].next, std::exchange(free_, entry));
  --source.size;
  std::shift_left(&source.turns[turn], source.turns.data() + source.waiting_banks, 1);
  source.turns[source.waiting_banks - 1] = request.bank;
  if (head == no_entry) --source.waiting_banks;
  return request;
}

DramScheduler::Booking DramScheduler::book(const Request& request, Cycle now) {
  const unsigned bank = request.bank;
  const bool row_hit = banks_[bank].open_row == request.row;
  if (!row_hit) {
    close_row(bank, now);
    timing_.issue(DramCommand::activate, bank, std::max(now, timing_.earliest(DramCommand::activate, bank)));
    banks_[bank].open_row = request.row;
  }
  const DramPolicy::Direction& way = direction(writing_);
  const Cycle cycle = std::max(now, timing_.earliest(way.command, bank));
  timing_.issue(way.command, bank, cycle, request.bursts);
  return {request, cycle + way.data_delay_cycles + Cycle{request.bursts} * policy_->burst_cycles, row_hit};
}

void DramScheduler::close_row(unsigned bank, Cycle earliest) {
  if (std::exchange(banks_[bank].open_row, closed) == closed) return;
  timing_.issue(DramCommand::precharge, bank, std::max(earliest, timing_.earliest(DramCommand::precharge, bank)));
}

u64 DramScheduler::refresh(Cycle now) {
  const DramPolicy& policy = *policy_;
  const Cycle round = policy.refresh_period * (policy.banks / policy.banks_per_refresh);
  const u64 skipped = std::max<u64>((now - next_refresh_) / round, 1) - 1;  // only the last round leaves a trace
  next_refresh_ += skipped * round;
  u64 refreshed = skipped * policy.banks;
  for (; next_refresh_ <= now; next_refresh_ += policy.refresh_period) {
    const unsigned first = next_refresh_bank_;
    const unsigned end = first + policy.banks_per_refresh;
    Cycle start = next_refresh_;
    for (unsigned bank = first; bank < end; ++bank) {
      close_row(bank, next_refresh_);
      start = std::max(start, timing_.earliest(DramCommand::activate, bank));
    }
    for (unsigned bank = first; bank < end; ++bank) timing_.issue(DramCommand::refresh, bank, start);
    next_refresh_bank_ = end == policy.banks ? 0 : end;
    refreshed += policy.banks_per_refresh;
  }
  return refreshed;
}

}  // namespace heddle
