#pragma once

#include "interconnect/port.h"
#include "support/parameters.h"

namespace heddle {

struct LinkConfig {
  unsigned latency_cycles = 60;
  unsigned credit_entries = 160;

  void describe(Parameters& p);
};

/// A pipelined wire with credit-based flow control, between two clocks that have the same edges. Nothing crosses it,
/// not even a credit, in less than its latency; so either clock may run that far ahead of the other.
class Link : public sc_core::sc_module {
 public:
  Link(const sc_core::sc_module_name& name, const LinkConfig& config, Clock& initiator_side, Clock& target_side);

 private:
  /// One direction. The sender holds a credit for each transaction that the receiver has not passed on.
  class Lane {
   public:
    Lane(const LinkConfig& config, Sleeper sender, Sleeper receiver)
        : latency_(config.latency_cycles), credits_(config.credit_entries), sender_(sender), receiver_(receiver) {}

    template <class Port>
    void load(Port& from);
    template <class Port>
    void unload(Port& to);

   private:
    const unsigned latency_;
    unsigned credits_;
    bool starved_ = false;
    Sleeper sender_;
    Sleeper receiver_;
    TimedFifo<Transaction*> in_flight_;
    Fifo<Cycle> returning_credits_;
  };

  Sleeper request_in_;
  Sleeper request_out_;
  Lane requests_;
  Lane responses_;
  UntimedRelay relay_{out};

 public:
  TargetPort in;
  InitiatorPort out;
};

}  // namespace heddle
