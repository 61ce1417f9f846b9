#include "interconnect/link.h"

namespace heddle {

constexpr Inbox skid_buffer{.entries = 2};

void LinkConfig::describe(Parameters& p) {
  p.add("latency_cycles", latency_cycles, {1, 10000}, "time on the wire, each way");
  p.add("credit_entries", credit_entries, {1, 65536}, "transactions on the wire or waiting at its end, each way");
}

template <class Port>
void Link::Lane::load(Port& from) {
  if (from.peek() == nullptr) return;
  const Cycle now = sender_.now();
  for (; !returning_credits_.empty() && returning_credits_.front() <= now; returning_credits_.pop()) ++credits_;
  for (; credits_ > 0 && from.peek() != nullptr; --credits_) {
    in_flight_.push(&from.take(), now + latency_);
    receiver_.wake_at(now + latency_);
  }
  if (from.peek() == nullptr) return;
  starved_ = returning_credits_.empty();
  if (!starved_) sender_.wake_at(returning_credits_.front());
}

template <class Port>
void Link::Lane::unload(Port& to) {
  const Cycle now = receiver_.now();
  while (in_flight_.ready(now) && to.can_send()) {
    to.send(*in_flight_.pop());
    returning_credits_.push(now + latency_);
    if (std::exchange(starved_, false)) sender_.wake_at(now + latency_);
  }
}

Link::Link(const sc_core::sc_module_name& name, const LinkConfig& config, Clock& initiator_side, Clock& target_side)
    : sc_module(name),
      request_in_(initiator_side,
                  [this] {
                    requests_.load(in);
                    responses_.unload(in);
                  }),
      request_out_(target_side,
                   [this] {
                     responses_.load(out);
                     requests_.unload(out);
                   }),
      requests_(config, request_in_, request_out_),
      responses_(config, request_out_, request_in_),
      in("in", request_in_, skid_buffer, relay_),
      out("out", request_out_, skid_buffer) {
  out.on_revoke = [this](u64 first, u64 last) { in.initiator().invalidate_direct_mem_ptr(first, last); };
}

}  // namespace heddle
