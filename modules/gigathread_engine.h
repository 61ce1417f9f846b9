#pragma once

#include <memory>
#include <span>

#include "interconnect/input_ports.h"
#include "interconnect/output_queue.h"
#include "modules/grid_work.h"
#include "modules/occupancy.h"
#include "modules/sm/work.h"
#include "support/counters.h"

namespace heddle {

struct GigaThreadConfig {
  double block_interval_cycles = 1;
  unsigned completion_cycles = 80;

  void describe(Parameters& p);
};

/// Hands a grid's blocks to the SMs. Each goes to the SM with the most room; ties follow a fixed order that spreads
/// the blocks over the GPCs. Grids run one after the other.
class GigaThreadEngine : public sc_core::sc_module, private UntimedTarget {
 public:
  GigaThreadEngine(const sc_core::sc_module_name& name, const GigaThreadConfig& config, const SmResources& resources,
                   std::span<const unsigned> sms_per_gpc, Clock& clock);

  /// SMs are numbered GPC by GPC.
  InitiatorPort& to_sm(unsigned index) { return sms_[index]->orders.port; }

 private:
  struct SmState {
    SmState(GigaThreadEngine& engine, unsigned index, Clock& clock);

    Sleeper tick;
    OutputQueue orders;
    unsigned rank = 0;  // in the order of ties
    bool used = false;  // by this grid
  };
  using OrderPayload = Carrying<SmWork, Transaction>;

  /// The grid that runs.
  struct Grid {
    Transaction* request = nullptr;
    GridWork* work = nullptr;
    Occupancy occupancy;
    u64 next_block = 0;
    Cycle deadline = never;
    Cycle next_watch = 0;
    unsigned unanswered = 0;
    bool halted = false;
    bool draining = false;
    std::string fault;
    std::vector<std::string> unfinished;
  };

  void tick();
  void begin(Transaction& request);
  void dispatch();
  void send(SmState& sm, SmWork::Kind kind);
  void send_to_used_sms(SmWork::Kind kind);
  void take_responses(SmState& sm);
  void watch_deadline();
  void halt();
  void end();

  const GigaThreadConfig config_;
  const SmResources resources_;
  Sleeper tick_;
  std::vector<std::unique_ptr<SmState>> sms_;
  std::vector<SmState*> by_rank_;
  std::vector<u8> resident_blocks_;  // by rank
  Grid grid_;
  double dispatch_at_ = 0;
  Pool<OrderPayload> orders_;

  CounterSet counters_;
  Counter blocks_finished_{counters_, "gigathread__blocks_finished", "blocks that have ended"};

 public:
  InputPorts grids;
};

}  // namespace heddle
