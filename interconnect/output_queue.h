#pragma once

#include "interconnect/port.h"

namespace heddle {

/// An initiator port behind a queue of orders, each to be sent no earlier than its own cycle. It is for traffic whose
/// amount is bounded by other means, such as one order for each free warp slot.
class OutputQueue {
 public:
  OutputQueue(const std::string& name, Sleeper owner, Inbox responses = {})
      : owner_(owner), port(name.c_str(), owner, responses) {}

  void post(Transaction& request, Cycle due = 0) {
    request.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    waiting_.push(&request, due);
    send_due();
  }

  /// Call it whenever the owner wakes.
  void send_due() {
    while (waiting_.ready(owner_.now()) && port.can_send()) port.send(*waiting_.pop());
    if (!waiting_.empty() && port.can_send()) owner_.wake_at(waiting_.next_cycle());
  }

 private:
  Sleeper owner_;
  TimedFifo<Transaction*> waiting_;

 public:
  InitiatorPort port;
};

}  // namespace heddle
