#pragma once

#include <string>

#include "interconnect/port.h"
#include "interconnect/prefetch.h"

namespace heddle {

/// A port with a place on a clock and a queue of what it has to send, in order and at most one on an edge. Its
/// action must call send_due(). Its user enforces any limit on the queue.
template <class Port>
class Outlet {
 public:
  template <class... PortArguments>
  Outlet(const std::string& name, Clock& clock, std::function<void()> action, PortArguments&&... arguments)
      : sleeper(clock, std::move(action)), port(name.c_str(), sleeper, std::forward<PortArguments>(arguments)...) {}

  unsigned waiting() const { return queue_.size(); }

  /// Sends no earlier than `due`, and tells whether that was at once.
  bool post(Transaction& transaction, Cycle due = 0) {
    if (queue_.next_cycle() == never) {
      if (due <= sleeper.now() && may_send()) {
        send(transaction);
        return true;
      }
      sleeper.wake_at(due);
    }
    queue_.push(&transaction, due);
    return false;
  }

  /// Tells whether it sent something. A port that may not send wakes the action itself.
  bool send_due() {
    if (!queue_.ready(sleeper.now()) || !port.can_send()) return false;
    const bool sends = may_send();
    if (sends) send(*queue_.pop());
    sleeper.wake_at(queue_.next_cycle());
    return sends;
  }

  /// The same where entries wait long, and the receiver looks at them on its next edge.
  bool prefetch_and_send_due() {
    if (queue_.ready(sleeper.now())) prefetch(*queue_.front());
    return send_due();
  }

  Sleeper sleeper;

 private:
  bool may_send() const { return last_sent_ != sleeper.now() && port.can_send(); }
  void send(Transaction& transaction) {
    last_sent_ = sleeper.now();
    port.send(transaction);
  }

  Cycle last_sent_ = never;
  TimedFifo<Transaction*> queue_;

 public:
  Port port;
};

}  // namespace heddle
