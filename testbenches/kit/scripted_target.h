#pragma once

#include <functional>
#include <map>

#include "interconnect/port.h"

namespace heddle {

/// Stands in for any block that takes orders. Its script sees each request, and says after how many cycles to
/// answer; a request left with `never` is answered by answer_waiting().
class ScriptedTarget : public sc_core::sc_module, private UntimedTarget {
 public:
  using Script = std::function<Cycle(Transaction& request, Cycle now)>;

  ScriptedTarget(const sc_core::sc_module_name& name, Clock& clock, Script script)
      : sc_module(name), script_(std::move(script)), tick_(clock, [this] { tick(); }), in("in", tick_, {}, *this) {}

  void answer_waiting() {
    while (auto node = due_.extract(never)) due_.emplace(0, node.mapped());
    tick_.wake_next();
  }

 private:
  void tick() {
    const Cycle now = tick_.now();
    while (in.peek() != nullptr) {
      Transaction& request = in.take();
      request.set_response_status(tlm::TLM_OK_RESPONSE);
      const Cycle cycles = script_(request, now);
      due_.emplace(cycles == never ? never : now + cycles, &request);
    }
    while (!due_.empty() && due_.begin()->first <= now && in.can_send()) in.send(*due_.extract(due_.begin()).mapped());
    if (!due_.empty()) tick_.wake_at(due_.begin()->first);
  }

  Script script_;
  Sleeper tick_;
  std::multimap<Cycle, Transaction*> due_;

 public:
  TargetPort in;
};

}  // namespace heddle
