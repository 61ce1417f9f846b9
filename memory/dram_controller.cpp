#include "memory/dram_controller.h"

#include <fmt/format.h>

#include "interconnect/line_access.h"

namespace heddle {

DramController::PseudoChannel::PseudoChannel(DramController& controller, Clock& clock)
    : reply(clock, [this, &controller] { controller.reply(*this); }),
      decide(clock, [this, &controller] { controller.schedule(*this); }),
      scheduler(*controller.policy_) {}

DramController::DramController(const sc_core::sc_module_name& name, const DramConfig& config, Clock& clock,
                               std::span<u8> store, const AddressMap& map, unsigned ports,
                               std::shared_ptr<const DramPolicy> policy)
    : sc_module(name),
      clock_(clock),
      store_(store),
      map_(map),
      rows_to_channels_(config.pseudo_channels),
      rows_to_banks_(config.banks()),
      row_shift_(std::countr_zero(config.row_bytes / line_bytes)),
      controller_cycles_(config.cycles(config.controller_ns)),
      config_(config),
      policy_(policy ? std::move(policy) : std::make_shared<DramPolicy>(config)) {
  for (unsigned i = 0; i < ports; ++i) {
    ports_.push_back(std::make_unique<Port>(
        fmt::format("in_{}", i), clock, [this, i] { serve_port(i); }, Inbox{config.request_entries},
        static_cast<UntimedTarget&>(*this)));
  }
  for (unsigned i = 0; i < config.pseudo_channels; ++i)
    channels_.push_back(std::make_unique<PseudoChannel>(*this, clock));
  for (unsigned sectors = 1; sectors <= sectors_per_line; ++sectors) {
    bursts_for_sectors_[sectors] = divide_up(u64{sectors} * sector_bytes, config.burst_bytes());
  }
}

void DramController::serve_port(unsigned port_index) {
  Port& port = *ports_[port_index];
  port.send_due();
  Transaction* request = port.port.peek();
  if (request == nullptr || port.waiting() >= config_.read_entries || !accept(port_index, *request)) return;
  if (port.port.peek() != nullptr) port.sleeper.wake_next();
}

tlm::tlm_response_status DramController::check(const Transaction& request) const {
  if (request.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  return check_line_access(request, line_of(store_.size()));
}

bool DramController::accept(unsigned port_index, Transaction& request) {
  Port& port = *ports_[port_index];
  if (const auto status = check(request); status != tlm::TLM_OK_RESPONSE) {
    request.set_response_status(status);
    port.post(port.port.take());
    return true;
  }
  const auto [channel_index, channel_row] =
      rows_to_channels_.deal(map_.channel_of(request.get_address() / line_bytes).line >> row_shift_);
  PseudoChannel& channel = *channels_[channel_index];
  if (!channel.scheduler.has_room(request.is_write())) {
    channel.refused_a_request = true;
    return false;
  }
  port.port.take();
  move_data();
  prefetch(&store_[request.get_address()], request.get_data_length());
  prefetch(request.get_data_ptr(), request.get_data_length());
  const auto [bank, row] = rows_to_banks_.deal(channel_row);
  const u8 bursts = bursts_for_sectors_[count_sectors(sectors_of(request, nullptr))];
  channel.scheduler.add(
      {request.is_write() ? nullptr : &request, row, static_cast<u8>(bank), bursts, static_cast<u8>(port_index)},
      clock_.now());
  channel.decide.wake_at(channel.scheduler.next_decision());
  request.set_response_status(tlm::TLM_OK_RESPONSE);
  if (request.is_write()) {
    apply_write(request, &store_[request.get_address()]);
    port.post(request);
  } else {
    unmoved_ = &request;
  }
  return true;
}

void DramController::schedule(PseudoChannel& channel) {
  const Cycle now = clock_.now();
  refreshes_ += channel.scheduler.refresh_until(now);
  while (channel.scheduler.next_decision() <= now) {
    if (const auto booking = channel.scheduler.decide(now)) note(channel, *booking);
  }
  channel.decide.wake_at(channel.scheduler.next_decision());
  if (!std::exchange(channel.refused_a_request, false)) return;
  first_port_ = first_port_ + 1 == ports_.size() ? 0 : first_port_ + 1;  // they take turns for the room
  for (unsigned port = first_port_; port < ports_.size(); ++port) serve_port(port);
  for (unsigned port = 0; port < first_port_; ++port) serve_port(port);
}

void DramController::note(PseudoChannel& channel, const DramScheduler::Booking& booking) {
  const DramScheduler::Request& request = booking.request;
  ++(booking.row_hit ? row_hits_ : activates_);
  (request.is_write() ? bytes_written_ : bytes_read_) += u64{request.bursts} * config_.burst_bytes();
  uncounted_bus_cycles_ += request.bursts * config_.burst_cycles;
  busy_cycles_ += uncounted_bus_cycles_ / config_.pseudo_channels;
  uncounted_bus_cycles_ %= config_.pseudo_channels;
  if (request.is_write()) return;
  const Cycle due = booking.data_end + controller_cycles_;
  if (channel.replies.empty()) channel.reply.wake_at(due);
  channel.replies.push({request.read, ports_[request.port].get()}, due);
}

void DramController::reply(PseudoChannel& channel) {
  const auto [read, port] = channel.replies.pop();
  if (read == unmoved_) move_data();
  prefetch(*read);
  port->post(*read);
  channel.reply.wake_at(channel.replies.next_cycle());
}

void DramController::move_data() {
  if (Transaction* read = std::exchange(unmoved_, nullptr)) apply_read(*read, &store_[read->get_address()]);
}

void DramController::blocking(Transaction& transaction, sc_core::sc_time& delay) {
  transaction.set_response_status(check(transaction));
  if (transaction.is_response_error()) return;
  apply_access(transaction, &store_[transaction.get_address()]);
  transaction.set_dmi_allowed(true);
  delay += clock_.duration(config_.cycles(config_.timing.rcd_read_ns + config_.timing.cl_ns) + controller_cycles_);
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
