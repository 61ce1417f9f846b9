#include "testbenches/kit/fixed_latency_memory.h"

#include <algorithm>

#include "interconnect/line_access.h"

namespace heddle {

FixedLatencyMemory::FixedLatencyMemory(const sc_core::sc_module_name& name, Clock& clock, const Options& options)
    : sc_module(name),
      options_(options),
      tick_(clock, [this] { tick(); }),
      bytes_(options.bytes),
      in("in", tick_, {options.queue_entries}, *this) {}

void FixedLatencyMemory::tick() {
  const Cycle now = tick_.now();
  if (in.peek() != nullptr && now >= free_at_) {
    Transaction& request = in.take();
    const auto* hints = request.get_extension<Hints>();
    seen_.push_back({request.get_command(), request.get_address(), sectors_of(request, hints),
                     hints != nullptr ? hints->source : Hints::Source::other, now});
    perform(request);
    responses_.push(&request, now + options_.latency - 1);
    free_at_ = now + options_.interval;
  }
  if (responses_.ready(now) && in.can_send()) in.send(*responses_.pop());
  if (in.can_send()) tick_.wake_at(responses_.next_cycle());
  tick_.wake_at(std::max(in.next_arrival(), free_at_));
}

void FixedLatencyMemory::perform(Transaction& transaction) {
  if (transaction.get_address() + transaction.get_data_length() > bytes_.size()) {
    transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  apply_access(transaction, bytes_.data() + transaction.get_address());
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned FixedLatencyMemory::count(tlm::tlm_command command) const {
  return std::ranges::count(seen_, command, &Seen::command);
}

void FixedLatencyMemory::blocking(Transaction& transaction, sc_core::sc_time& delay) {
  perform(transaction);
  delay += tick_.clock().duration(options_.latency);
}

unsigned FixedLatencyMemory::debug(Transaction& transaction) {
  perform(transaction);
  return transaction.is_response_ok() ? transaction.get_data_length() : 0;
}

bool FixedLatencyMemory::direct(Transaction& /*transaction*/, tlm::tlm_dmi& grant) {
  if (!options_.grants_direct_access) return false;
  grant.set_dmi_ptr(bytes_.data());
  grant.set_start_address(0);
  grant.set_end_address(bytes_.size() - 1);
  grant.allow_read_write();
  return true;
}

}  // namespace heddle
