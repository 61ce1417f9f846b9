#include "memory/dram_scheduler.h"

#include <cmath>

namespace heddle {
namespace {

unsigned write_buffer_share(const DramConfig& config, double fraction) {
  return std::max(1U, static_cast<unsigned>(std::lround(config.write_entries * fraction)));
}

}  // namespace

DramScheduler::DramScheduler(const DramConfig& config)
    : queues_{Queue{.capacity = config.read_entries, .heads = std::vector<Link>(config.banks(), no_entry)},
              Queue{.capacity = config.write_entries, .heads = std::vector<Link>(config.banks(), no_entry)}},
      open_rows_(config.banks(), closed),
      timing_(config),
      precharge_cycles_(config.cycles(config.timing.rp_ns)),
      activate_cycles_{config.cycles(config.timing.rcd_read_ns), config.cycles(config.timing.rcd_write_ns)},
      data_delay_cycles_{config.cycles(config.timing.cl_ns), config.cycles(config.timing.cwl_ns)},
      burst_cycles_(config.burst_cycles),
      patience_cycles_(config.cycles(config.patience_ns)),
      drain_start_(write_buffer_share(config, config.drain_start_fraction)),
      drain_batch_(write_buffer_share(config, config.drain_start_fraction - config.drain_stop_fraction)),
      banks_per_refresh_(config.refresh == DramConfig::Refresh::per_bank ? 1 : config.banks()),
      refresh_period_(std::max(1U, config.cycles(config.timing.refi_ns) * banks_per_refresh_ / config.banks())) {
  next_refresh_ = config.refresh == DramConfig::Refresh::none ? never : refresh_period_;
}

void DramScheduler::add(const Request& request, Cycle now) {
  if (free_ == no_entry) {
    free_ = entries_.size();
    entries_.push_back({.next = no_entry});
  }
  const Link entry = std::exchange(free_, entries_[free_].next);
  Link* place = place_for(request, now);
  entries_[entry] = {request, now, std::exchange(*place, entry)};
  Queue& target = queue(request.is_write());
  ++target.size;
  target.waiting_banks |= u64{1} << request.bank;
  if (request.is_write()) last_write_arrival_ = now;
  plan(now);
}

/// Behind the last request to the same row, or first if its row is open; but never ahead of one out of patience.
DramScheduler::Link* DramScheduler::place_for(const Request& request, Cycle now) {
  Link* link = &queue(request.is_write()).heads[request.bank];
  Link* place = open_rows_[request.bank] == request.row ? link : nullptr;
  while (*link != no_entry) {
    Entry& other = entries_[*link];
    link = &other.next;
    if (other.request.row == request.row) {
      place = link;
    } else if (now - other.arrival >= patience_cycles_) {
      place = nullptr;
    }
  }
  return place != nullptr ? place : link;
}

/// Writes go in batches, since turning the bus round is dear. Reads get at least one turn between two batches.
void DramScheduler::choose_direction(Cycle now) {
  const unsigned reads = queue(false).size;
  const unsigned writes = queue(true).size;
  if (writing_) {
    writing_ = writes > 0 && (reads == 0 || writes_before_reads_ > 0);
  } else if (reads == 0 && writes > 0 && (writes >= drain_start_ || now >= last_write_arrival_ + patience_cycles_)) {
    writing_ = true;
    writes_before_reads_ = writes >= drain_start_ ? drain_batch_ : 0;
  }
}

void DramScheduler::plan(Cycle now) {
  choose_direction(now);
  if (queue(writing_).size > 0) {
    const Cycle lead = precharge_cycles_ + activate_cycles_[writing_ ? 1 : 0];
    next_decision_ = std::max(timing_.earliest(column_command()), lead) - lead;
  } else {
    next_decision_ = queue(true).size > 0 ? last_write_arrival_ + patience_cycles_ : never;
  }
}

std::optional<DramScheduler::Booking> DramScheduler::decide(Cycle now) {
  if (now >= next_refresh_) refresh_until(now);
  choose_direction(now);
  const Choice choice = choose(now);
  const Cycle lead = precharge_cycles_ + activate_cycles_[writing_ ? 1 : 0];
  if (choice.column_cycle > now + lead) {
    next_decision_ = choice.column_cycle - lead;
    return std::nullopt;
  }
  const Booking booking = book(choice.bank, now);
  if (writing_) {
    if (writes_before_reads_ > 0) --writes_before_reads_;
  } else if (queue(true).size >= drain_start_) {
    writing_ = true;
    writes_before_reads_ = drain_batch_;
  }
  plan(now);
  return booking;
}

/// The bank whose first request can have the data bus soonest; the oldest among equals.
DramScheduler::Choice DramScheduler::choose(Cycle now) const {
  const Queue& source = queue(writing_);
  Choice best{0, never};
  Cycle best_arrival = never;
  for (const unsigned bank : SetBits{source.waiting_banks}) {
    const Entry& entry = entries_[source.heads[bank]];
    Cycle cycle = std::max(now, timing_.earliest(column_command(), bank));
    if (open_rows_[bank] != entry.request.row) {
      const Cycle precharged = open_rows_[bank] == closed
                                   ? now
                                   : std::max(now, timing_.earliest(DramCommand::precharge, bank)) + precharge_cycles_;
      const Cycle activated = std::max(precharged, timing_.earliest(DramCommand::activate, bank));
      cycle = std::max(cycle, activated + activate_cycles_[writing_ ? 1 : 0]);
    }
    if (cycle < best.column_cycle || (cycle == best.column_cycle && entry.arrival < best_arrival)) {
      best = {bank, cycle};
      best_arrival = entry.arrival;
    }
  }
  return best;
}

DramScheduler::Booking DramScheduler::book(unsigned bank, Cycle now) {
  Queue& source = queue(writing_);
  const Link entry = source.heads[bank];
  const Request request = entries_[entry].request;
  source.heads[bank] = std::exchange(entries_[entry].next, std::exchange(free_, entry));
  --source.size;
  if (source.heads[bank] == no_entry) source.waiting_banks &= ~(u64{1} << bank);

  const bool row_hit = open_rows_[bank] == request.row;
  if (!row_hit) {
    close_row(bank, now);
    timing_.issue(DramCommand::activate, bank, std::max(now, timing_.earliest(DramCommand::activate, bank)));
    open_rows_[bank] = request.row;
  }
  const Cycle column_cycle = std::max(now, timing_.earliest(column_command(), bank));
  timing_.issue(column_command(), bank, column_cycle, request.bursts);
  return {request, column_cycle + data_delay_cycles_[writing_ ? 1 : 0] + Cycle{request.bursts} * burst_cycles_,
          row_hit};
}

void DramScheduler::close_row(unsigned bank, Cycle earliest) {
  if (std::exchange(open_rows_[bank], closed) == closed) return;
  timing_.issue(DramCommand::precharge, bank, std::max(earliest, timing_.earliest(DramCommand::precharge, bank)));
}

void DramScheduler::refresh_until(Cycle now) {
  const unsigned banks = open_rows_.size();
  const Cycle round = Cycle{refresh_period_} * banks / banks_per_refresh_;
  if (now - next_refresh_ >= 2 * round) {  // only the last round leaves a trace
    const u64 skipped = (now - next_refresh_) / round - 1;
    next_refresh_ += skipped * round;
    refreshes_ += skipped * banks;
  }
  for (; next_refresh_ <= now; next_refresh_ += refresh_period_) {
    const unsigned first = next_refresh_bank_;
    const unsigned end = first + banks_per_refresh_;
    Cycle start = next_refresh_;
    for (unsigned bank = first; bank < end; ++bank) {
      close_row(bank, next_refresh_);
      start = std::max(start, timing_.earliest(DramCommand::activate, bank));
    }
    for (unsigned bank = first; bank < end; ++bank) timing_.issue(DramCommand::refresh, bank, start);
    next_refresh_bank_ = end == banks ? 0 : end;
    refreshes_ += banks_per_refresh_;
  }
}

}  // namespace heddle
