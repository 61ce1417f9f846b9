#include "memory/l2_slice.h"

#include <cstring>

#include "interconnect/line_access.h"

namespace heddle {
namespace {

/// The lowest run of consecutive sectors.
unsigned first_run(unsigned sectors) { return sectors & ~(sectors + (sectors & -sectors)); }

/// Widens sectors to the aligned blocks of `bytes` that they lie in.
unsigned widen(unsigned sectors, unsigned bytes) {
  if (bytes == sector_bytes || sectors == 0) return sectors;
  return bytes == line_bytes ? all_sectors : sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
}

}  // namespace

void L2Slice::Transfer::prepare(tlm::tlm_command command, u64 line_address, unsigned run, u8* line_data, bool masked) {
  const unsigned offset = std::countr_zero(run) * sector_bytes;
  const unsigned length = count_sectors(run) * sector_bytes;
  set_command(command);
  set_address(line_address + offset);
  set_data_ptr(line_data + offset);
  set_data_length(length);
  set_streaming_width(length);
  set_byte_enable_ptr(masked ? &enables[offset] : nullptr);
  set_byte_enable_length(masked ? length : 0);
  set_dmi_allowed(false);
  set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sectors = run;
}

L2Slice::TwinLink::TwinLink(L2Slice& slice)
    : from{{}, {}, {"from_twin", slice.tick_, {1}, slice}}, to("to_twin", slice.tick_) {}

L2Slice::L2Slice(const sc_core::sc_module_name& name, const L2SliceConfig& config, Clock& clock,
                 const L2SliceRole& role, std::pmr::memory_resource& host_memory)
    : sc_module(name),
      tick_(clock, [this] { tick(); }),
      twin_(role.has_twin ? std::make_unique<TwinLink>(*this) : nullptr),
      map_(role.map),
      index_(role.index),
      sector_span_(Throttle::span_of(sector_bytes / config.bytes_per_cycle)),
      partial_write_span_(Throttle::span_of(config.partial_write_cycles)),
      atomic_span_(Throttle::span_of(config.atomic_cycles)),
      link_sector_span_(Throttle::span_of(sector_bytes / config.link_bytes_per_cycle)),
      link_header_span_(Throttle::span_of(config.link_header_bytes / config.link_bytes_per_cycle)),
      config_(config),
      array_(config.sets(), config.ways, host_memory),
      crossbar_{{}, {}, {"from_crossbar", tick_, {1}, *this}},
      to_memory_("to_memory", tick_) {
  to_memory_.on_revoke = [this](u64 first, u64 last) {
    crossbar_.port.initiator().invalidate_direct_mem_ptr(first, last);
  };
}

void connect_twins(L2Slice& one, L2Slice& other) {
  for (const auto& [from, to] : {std::pair{&one, &other}, std::pair{&other, &one}}) {
    connect(from->twin_->to, to->twin_->from.port);
    from->twin_->holder.bind(*to);
  }
}

void L2Slice::tick() {
  const Cycle now = tick_.now();
  finish_readouts();
  const bool banks_free = banks_.free_cycle() <= now;
  for (Transfer* fill : landed_) on_fill(*fill);
  landed_.clear();
  take_responses();
  admit(crossbar_, false);
  if (twin_) admit(twin_->from, true);
  // A request that lacks room is tried again when a response comes or something leaves.
  bool made_progress = !banks_free || look_up_one();
  Cycle next = send_all(made_progress);
  const auto await = [&](const Entrance& entrance) {
    const Cycle due = entrance.lookups.next_cycle();
    if (due > now || made_progress) next = std::min(next, std::max(due, banks_.free_cycle()));
    if (entrance.port.next_arrival() <= now && has_room(entrance)) next = now;
  };
  await(crossbar_);
  if (twin_) await(twin_->from);
  tick_.wake_at(readouts_.empty() && landed_.empty() ? next : now);
}

void L2Slice::take_responses() {
  while (to_memory_.peek() != nullptr) {
    auto& transfer = static_cast<Transfer&>(to_memory_.take());
    if (transfer.is_read()) {
      land(transfer);
    } else {
      retire_write_back(transfer);
    }
  }
  while (twin_ && twin_->to.peek() != nullptr) {
    Transaction& response = twin_->to.take();
    if (response.is_read() && typeid(response) == typeid(Transfer)) {
      land(static_cast<Transfer&>(response));
    } else {
      --outstanding_[1];
      crossbar_.responses.post(response, 0);
    }
  }
}

void L2Slice::admit(Entrance& entrance, bool from_twin) {
  if (entrance.port.peek() == nullptr || !has_room(entrance)) return;
  Transaction& transaction = entrance.port.take();
  Request request{&transaction, 0, Kind::read, from_twin};
  if (!transaction.is_read()) request.kind = transaction.is_write() ? Kind::write : Kind::atomic;
  const auto status = check_line_access(transaction, AddressMap::most_bytes);
  if (status != tlm::TLM_OK_RESPONSE ||
      (request.kind == Kind::atomic && transaction.get_extension<Atomic>() == nullptr)) [[unlikely]] {
    transaction.set_response_status(status);
    respond(request, tick_.now(), 0);
    return;
  }
  const auto* hints = transaction.get_extension<Hints>();
  request.sectors = sectors_of(transaction, hints);
  const u32 line_number = transaction.get_address() / line_bytes;
  const AddressMap::Place home = map_.slice_of(line_number);
  L2Array::Set& set = array_.set_of(home.line);
  prefetch(&set, sizeof set);
  const Hints::Source source = hints != nullptr && !from_twin ? hints->source : Hints::Source::other;
  entrance.lookups.push({.request = request,
                         .set = &set,
                         .line_number = line_number,
                         .caching = hints != nullptr ? hints->caching : Hints::Caching::normal,
                         .from_sm = source == Hints::Source::global || source == Hints::Source::local,
                         .at_home = !twin_ || home.unit == index_},
                        tick_.now() + config_.hit_cycles - 2);
}

bool L2Slice::look_up_one() {
  if (!twin_) return look_up(crossbar_, 1);
  for (const bool from_twin : {twin_->goes_first, !twin_->goes_first}) {
    if (from_twin ? look_up(twin_->from, 1 + config_.link_cycles) : look_up(crossbar_, 1)) {
      twin_->goes_first = !from_twin;
      return true;
    }
  }
  return false;
}

bool L2Slice::look_up(Entrance& entrance, unsigned response_stages) {
  if (!entrance.lookups.ready(tick_.now()) || entrance.responses.size() >= config_.response_entries + response_stages) {
    return false;
  }
  const Lookup& lookup = entrance.lookups.front();
  if (!(lookup.at_home ? serve_at_home(lookup) : serve_from_copy(lookup))) return false;
  entrance.lookups.pop();
  return true;
}

Cycle L2Slice::send_all(bool& made_progress) {
  const Cycle now = tick_.now();
  Cycle next = never;
  const auto send = [&](Outbox& outbox, auto& port) {
    made_progress |= outbox.prefetch_and_send(port, now);
    next = std::min(next, outbox.next_try(port));
  };
  if (twin_) {
    while (twin_->invalidating.ready(now)) {
      crossbar_.responses.post(*twin_->invalidating.pop(), now);
      --outstanding_[0];
      made_progress = true;
    }
    next = twin_->invalidating.next_cycle();
    if (!twin_->requests.empty()) send(twin_->requests, twin_->to);
    if (!twin_->from.responses.empty()) send(twin_->from.responses, twin_->from.port);
  }
  if (!crossbar_.responses.empty()) send(crossbar_.responses, crossbar_.port);
  if (!memory_requests_.empty()) send(memory_requests_, to_memory_);
  return next;
}

void L2Slice::count(const Lookup& lookup, unsigned hit_sectors) {
  const Request& request = lookup.request;
  const unsigned sectors = count_sectors(request.sectors);
  const unsigned hits = request.kind == Kind::write ? 0 : count_sectors(request.sectors & hit_sectors);
  ++requests_;
  sectors_ += sectors;
  hits_ += hits;
  if (request.from_twin) twin_sectors_ += sectors;
  if (!lookup.from_sm) return;
  if (request.kind == Kind::read) {
    sm_reads_ += sectors;
    sm_read_hits_ += hits;
  } else {
    (request.kind == Kind::write ? sm_writes_ : sm_atomics_) += sectors;
  }
}

bool L2Slice::serve_at_home(const Lookup& lookup) {
  const std::optional<Line> line = L2Array::find(*lookup.set, lookup.address());
  if (!line || !is_read_hit(lookup.request, *line)) {
    if (outstanding_[0] >= config_.miss_entries || memory_requests_.size() >= config_.memory_entries) return false;
    if (!line && array_.idle_ways(*lookup.set) == 0) return false;
  }
  serve(lookup, line ? *line : allocate(*lookup.set, lookup.address()));
  return true;
}

bool L2Slice::serve_from_copy(const Lookup& lookup) {
  const Request& request = lookup.request;
  const std::optional<Line> line = L2Array::find(*lookup.set, lookup.address());
  if (!line || !is_read_hit(request, *line)) {
    if (outstanding_[1] >= config_.miss_entries || twin_->requests.size() >= config_.request_entries) return false;
    if (!line && memory_requests_.size() >= config_.memory_entries) return false;
  }
  // A copy never takes a set's last idle way: the twin's requests might wait for it, while it waits for the twin.
  const L2Array::Ways idle = array_.idle_ways(*lookup.set);
  if (request.kind == Kind::read && (line || (idle & (idle - 1)) != 0)) {
    serve(lookup, line ? *line : allocate(*lookup.set, lookup.address()));
    return true;
  }
  count(lookup, 0);
  if (line) array_.forget(*line);
  ++outstanding_[1];
  const unsigned data_sectors = request.kind == Kind::read ? 0 : count_sectors(request.sectors);
  twin_->requests.post(*request.transaction, cross_link(occupy(Throttle::cycle), data_sectors));
  return true;
}

void L2Slice::serve(const Lookup& lookup, Line line) {
  const Request& request = lookup.request;
  if (lookup.caching == Hints::Caching::evict_first || lookup.caching == Hints::Caching::no_allocate) {
    array_.make_oldest(line);
  } else {
    array_.make_newest(line);
  }
  const unsigned valid = line.sectors().valid;
  const unsigned absent = request.kind == Kind::write ? 0 : request.sectors & ~valid;
  if (absent == 0 && !line.is_busy()) {
    count(lookup, valid);
    perform(request, line);
    return;
  }
  Miss& miss = miss_of(line, !lookup.at_home);
  count(lookup, valid | miss.pending);
  occupy(Throttle::cycle);
  fetch(miss, widen(absent & ~miss.pending, config_.fill_bytes) & ~valid & ~miss.pending);
  miss.waiting.push_back(request);
  ++outstanding_[miss.is_copy ? 1 : 0];
}

L2Slice::Line L2Slice::allocate(L2Array::Set& set, u64 address) {
  const Line line = array_.oldest(set, array_.idle_ways(set));
  if (line.sectors().dirty != 0) write_back(line);
  before_overwriting(line);
  array_.assign(line, address);
  return line;
}

L2Slice::Miss& L2Slice::miss_of(Line line, bool is_copy) {
  if (line.is_busy()) return misses_[line.set->miss[line.way]];
  if (free_misses_.empty()) {
    free_misses_.push_back(&misses_.emplace_back());
    misses_.back().index = misses_.size() - 1;
  }
  Miss& miss = *free_misses_.back();
  free_misses_.pop_back();
  miss.line = line;
  miss.is_copy = is_copy;
  miss.status = tlm::TLM_OK_RESPONSE;
  line.set->busy |= line.bit();
  line.set->miss[line.way] = miss.index;
  return miss;
}

void L2Slice::fetch(Miss& miss, unsigned sectors) {
  miss.pending |= sectors;
  for (unsigned run = 0; (run = first_run(sectors)) != 0; sectors &= ~run) {
    Transfer& fill = transfers_.take();
    const bool masked = (miss.line.sectors().dirty & run) != 0;
    if (masked) array_.expand_dirty_bytes(miss.line, TLM_BYTE_DISABLED, fill.enables.data());
    fill.prepare(tlm::TLM_READ_COMMAND, miss.line.address(), run, array_.bytes(miss.line), masked);
    fill.miss = &miss;
    fill.set = miss.line.set;
    if (miss.is_copy) {
      twin_->requests.post(fill, cross_link(tick_.now(), 0));
    } else {
      memory_requests_.post(fill, 0);
    }
  }
}

void L2Slice::land(Transfer& fill) {
  prefetch(fill.miss, sizeof(Miss));
  prefetch(fill.set, sizeof(L2Array::Set));
  landed_.push_back(&fill);
}

void L2Slice::on_fill(Transfer& fill) {
  Miss& miss = *fill.miss;
  const Line line = miss.line;
  miss.pending &= ~fill.sectors;
  if (fill.is_response_ok()) {
    line.set_sectors(line.sectors().valid | fill.sectors, line.sectors().dirty);
  } else {
    miss.status = fill.get_response_status();
  }
  auto request = miss.waiting.begin();
  for (; request != miss.waiting.end() && (request->sectors & miss.pending) == 0; ++request) {
    --outstanding_[miss.is_copy ? 1 : 0];
    if (request->transaction == nullptr) continue;
    if (miss.status == tlm::TLM_OK_RESPONSE) {
      perform(*request, line);
    } else {
      request->transaction->set_response_status(miss.status);
      respond(*request, tick_.now(), 0);
    }
  }
  miss.waiting.erase(miss.waiting.begin(), request);
  if (miss.pending == 0) {
    line.set->busy &= ~line.bit();
    free_misses_.push_back(&miss);
  }
  fill.release();
}

void L2Slice::perform(const Request& request, Line line) {
  if (request.kind != Kind::read) {
    modify(request, line);
    return;
  }
  prefetch(*request.transaction);
  prefetch(array_.bytes(line), line_bytes);
  readouts_.push_back({request.transaction, array_.bytes(line), request.sectors});
  if (request.from_twin) line.set->exclusive &= ~line.bit();
  const unsigned sectors = count_sectors(request.sectors);
  respond(request, occupy(sectors * sector_span_) + 1, sectors);
}

void L2Slice::finish_readouts() {
  for (const auto& [read, line_data, sectors] : readouts_) {
    apply_read(*read, line_data + read->get_address() % line_bytes, sectors);
    read->set_response_status(tlm::TLM_OK_RESPONSE);
  }
  readouts_.clear();
}

void L2Slice::before_overwriting(Line line) {
  for (const Readout& readout : readouts_) {
    if (readout.line_data == array_.bytes(line)) {
      finish_readouts();
      return;
    }
  }
}

void L2Slice::modify(const Request& request, Line line) {
  before_overwriting(line);
  Transaction& transaction = *request.transaction;
  u8* bytes = array_.bytes(line) + transaction.get_address() % line_bytes;
  const unsigned sectors = count_sectors(request.sectors);
  Throttle::Span span = sectors * sector_span_;
  unsigned result_sectors = 0;
  if (request.kind == Kind::write) {
    apply_write(transaction, bytes);
    if (!array_.note_write(line, transaction, request.sectors)) span = std::max(span, partial_write_span_);
  } else {
    auto& atomic = *transaction.get_extension<Atomic>();
    atomic.perform(bytes);
    line.set_sectors(line.sectors().valid, line.sectors().dirty | request.sectors);
    span = operand_sectors(transaction, atomic) * atomic_span_;
    result_sectors = atomic.returns_results ? sectors : 0;
  }
  occupy(span);
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  const Cycle done = request.kind == Kind::write ? tick_.now() + 1 : banks_.free_cycle();
  if (!request.from_twin && invalidate_copy(line)) {
    ++outstanding_[0];
    twin_->invalidating.push(&transaction, done + config_.link_cycles);
  } else {
    respond(request, done, result_sectors);
  }
  limit_dirty_lines(*line.set);
}

/// A write that comes from the twin needs none of this: the twin dropped its copy as the write passed.
bool L2Slice::invalidate_copy(Line line) {
  if (!twin_ || (line.set->exclusive & line.bit()) != 0) return false;
  line.set->exclusive |= line.bit();
  if (!twin_->holder->drop_copy(line.address())) return false;
  ++invalidations_;
  return true;
}

bool L2Slice::drop_copy(u64 address) {
  const std::optional<Line> line = find(address);
  if (line) array_.forget(*line);
  return line.has_value();
}

std::optional<L2Slice::Line> L2Slice::find(u64 address) {
  if (array_.unused()) return std::nullopt;
  return L2Array::find(array_.set_of(map_.slice_of(address / line_bytes).line), address);
}

void L2Slice::respond(const Request& request, Cycle due, unsigned data_sectors) {
  if (request.from_twin) {
    twin_->from.responses.post(*request.transaction, cross_link(due, data_sectors) + config_.link_cycles);
  } else {
    crossbar_.responses.post(*request.transaction, due);
  }
}

void L2Slice::limit_dirty_lines(L2Array::Set& set) {
  const L2Array::Ways partial = set.partial & ~set.busy;
  if (partial != 0 && static_cast<unsigned>(std::popcount(partial)) > config_.partial_ways) {
    Miss& miss = miss_of(array_.oldest(set, partial), false);
    fetch(miss, miss.line.sectors().partial());
    miss.waiting.push_back({nullptr, miss.pending, Kind::read, false});
    ++outstanding_[0];
  }
  const L2Array::Ways dirty = set.dirty & ~set.busy;
  if (static_cast<unsigned>(std::popcount(dirty)) > config_.dirty_ways) write_back(array_.oldest(set, dirty));
}

void L2Slice::write_back(Line line) {
  const L2Array::Sectors state = line.sectors();
  for (unsigned left = state.dirty, run = 0; (run = first_run(left)) != 0; left &= ~run) {
    Transfer& write = transfers_.take();
    const bool masked = (state.partial() & run) != 0;
    if (masked) array_.expand_dirty_bytes(line, TLM_BYTE_ENABLED, write.enables.data());
    std::memcpy(write.data.data(), array_.bytes(line), line_bytes);
    write.prepare(tlm::TLM_WRITE_COMMAND, line.address(), run, write.data.data(), masked);
    memory_requests_.post(write, 0);
    write_backs_.push(&write);
    ++unsettled_write_backs_;
  }
  line.set_sectors(state.valid, 0);
}

void L2Slice::retire_write_back(Transfer& write) {
  write.sectors = 0;
  while (!write_backs_.empty() && write_backs_.front()->sectors == 0) write_backs_.pop()->release();
  unsettled_write_backs_ = std::min(unsettled_write_backs_, write_backs_.size());
}

Cycle L2Slice::occupy(Throttle::Span span) {
  const Cycle start = banks_.book(tick_.now(), std::max(span, Throttle::cycle));
  busy_cycles_ += banks_.free_cycle() - start;
  return start;
}

Cycle L2Slice::cross_link(Cycle earliest, unsigned data_sectors) {
  return twin_->wire.book(earliest, link_header_span_ + data_sectors * link_sector_span_);
}

}  // namespace heddle
