#include "memory/dram_controller.h"

#include <fmt/format.h>

#include "interconnect/line_access.h"

namespace heddle {

DramController::DramController(const sc_core::sc_module_name& name, const DramConfig& config, Clock& clock,
                               std::span<u8> store, const AddressMap& map, unsigned ports)
    : sc_module(name),
      tick_(clock, [this] { tick(); }),
      channels_(config.pseudo_channels, PseudoChannel{{}, DramScheduler{config}}),
      store_(store),
      map_(map),
      rows_to_channels_(config.pseudo_channels),
      rows_to_banks_(config.banks()),
      row_shift_(std::countr_zero(config.row_bytes / line_bytes)),
      controller_cycles_(config.cycles(config.controller_ns)),
      config_(config) {
  for (unsigned i = 0; i < ports; ++i) {
    ports_.emplace_back(new Port{{}, {fmt::format("in_{}", i).c_str(), tick_, {config.request_entries}, *this}});
  }
  for (unsigned sectors = 1; sectors <= sectors_per_line; ++sectors) {
    bursts_for_sectors_[sectors] = divide_up(u64{sectors} * sector_bytes, config.burst_bytes());
  }
}

void DramController::tick() {
  const Cycle now = tick_.now();
  move_data();
  bool made_progress = false;  // then a request that is left at a port may get in on the next edge
  for (unsigned i = 0, port = first_port_; i < ports_.size(); ++i) {
    const bool accepted = ports_[port]->in.peek() != nullptr && accept(port);
    port = port + 1 == ports_.size() ? 0 : port + 1;
    if (accepted) first_port_ = port;
    made_progress |= accepted;
  }
  Cycle next = never;
  for (PseudoChannel& channel : channels_) {
    while (channel.scheduler.next_decision() <= now) made_progress |= schedule(channel);
    while (channel.replies.ready(now)) {
      const auto [read, port] = channel.replies.pop();
      prefetch(*read);
      port->responses.post(*read, now);
    }
    next = std::min({next, channel.scheduler.next_decision(), channel.replies.next_cycle()});
  }
  for (const auto& port : ports_) {
    made_progress |= port->responses.send(port->in, now);
    next = std::min(next, port->responses.next_try(port->in));
    if (made_progress && port->in.next_arrival() <= now) next = now;
  }
  tick_.wake_at(next);
}

tlm::tlm_response_status DramController::check(const Transaction& request) const {
  if (request.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  return check_line_access(request, line_of(store_.size()));
}

bool DramController::accept(unsigned port_index) {
  Port& port = *ports_[port_index];
  if (port.responses.size() >= config_.read_entries) return false;
  Transaction& request = *port.in.peek();
  if (const auto status = check(request); status != tlm::TLM_OK_RESPONSE) {
    request.set_response_status(status);
    port.responses.post(port.in.take(), 0);
    return true;
  }
  const auto [channel, channel_row] =
      rows_to_channels_.deal(map_.channel_of(request.get_address() / line_bytes).line >> row_shift_);
  DramScheduler& scheduler = channels_[channel].scheduler;
  if (!scheduler.has_room(request.is_write())) return false;
  port.in.take();
  const auto [bank, row] = rows_to_banks_.deal(channel_row);
  const u8 bursts = bursts_for_sectors_[count_sectors(sectors_of(request, nullptr))];
  scheduler.add(
      {request.is_write() ? nullptr : &request, row, static_cast<u8>(bank), bursts, static_cast<u8>(port_index)},
      tick_.now());
  move_data();
  request.set_response_status(tlm::TLM_OK_RESPONSE);
  if (request.is_write()) {
    apply_write(request, &store_[request.get_address()]);
    port.responses.post(request, 0);
  } else {
    prefetch(&store_[request.get_address()], request.get_data_length());
    prefetch(request.get_data_ptr(), request.get_data_length());
    unmoved_ = &request;
  }
  return true;
}

bool DramController::schedule(PseudoChannel& channel) {
  const auto booking = channel.scheduler.decide(tick_.now());
  refreshes_ += channel.scheduler.take_refreshes();
  if (!booking) return false;
  const DramScheduler::Request& request = booking->request;
  ++(booking->row_hit ? row_hits_ : activates_);
  (request.is_write() ? bytes_written_ : bytes_read_) += u64{request.bursts} * config_.burst_bytes();
  uncounted_bus_cycles_ += request.bursts * config_.burst_cycles;
  busy_cycles_ += uncounted_bus_cycles_ / config_.pseudo_channels;
  uncounted_bus_cycles_ %= config_.pseudo_channels;
  if (!request.is_write()) {
    channel.replies.push({request.read, ports_[request.port].get()}, booking->data_end + controller_cycles_);
  }
  return true;
}

void DramController::move_data() {
  if (Transaction* read = std::exchange(unmoved_, nullptr)) apply_read(*read, &store_[read->get_address()]);
}

void DramController::blocking(Transaction& transaction, sc_core::sc_time& delay) {
  transaction.set_response_status(check(transaction));
  if (transaction.is_response_error()) return;
  apply_access(transaction, &store_[transaction.get_address()]);
  transaction.set_dmi_allowed(true);
  delay +=
      tick_.clock().duration(config_.cycles(config_.timing.rcd_read_ns + config_.timing.cl_ns) + controller_cycles_);
}

unsigned DramController::debug(Transaction& transaction) {
  const u64 address = transaction.get_address();
  if (address >= store_.size() || transaction.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
  const unsigned length = std::min<u64>(transaction.get_data_length(), store_.size() - address);
  if (transaction.is_read()) {
    std::copy_n(&store_[address], length, transaction.get_data_ptr());
  } else {
    std::copy_n(transaction.get_data_ptr(), length, &store_[address]);
  }
  return length;
}

bool DramController::direct(Transaction& transaction, tlm::tlm_dmi& grant) {
  if (transaction.get_address() >= store_.size()) return false;
  grant.set_dmi_ptr(store_.data());
  grant.set_start_address(0);
  grant.set_end_address(store_.size() - 1);
  grant.allow_read_write();
  return true;
}

}  // namespace heddle
