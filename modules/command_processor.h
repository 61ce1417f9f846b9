#pragma once

#include <memory>
#include <systemc>
#include <tlm>

#include "interconnect/port.h"
#include "isa/target.h"
#include "modules/grid_work.h"
#include "modules/host_interface.h"
#include "modules/occupancy.h"

namespace heddle {

class Firmware;

struct CommandProcessorConfig {
  unsigned launch_cycles = 3800;
  unsigned host_access_cycles = 100;

  void describe(Parameters& p);
};

/// The GPU's front end. It holds the registers, opens device memory to the host, and starts the commands of one queue
/// in order. It does not wait for a grid to end, unless the next one differs in speed or wants empty caches.
class CommandProcessor : public sc_core::sc_module, private UntimedTarget {
  Sleeper tick_;
  TargetPort from_host_;

 public:
  tlm::tlm_target_socket<>& host = from_host_.socket;  // registers and the memory aperture
  sc_core::sc_out<bool> interrupt{"interrupt"};
  InitiatorPort to_gigathread{"to_gigathread", tick_};
  InitiatorPort to_memory{"to_memory", tick_};  // debug transport only

  CommandProcessor(const sc_core::sc_module_name& name, const CommandProcessorConfig& config, ClockDomain& sm_clock,
                   const Target& target, const SmResources& resources, unsigned sm_count);
  ~CommandProcessor() override;

 private:
  SC_HAS_PROCESS(CommandProcessor);

  /// A grid, with what its end needs.
  struct Grid : Carrying<GridWork, Transaction> {
    AddressRange reply;
    Cycle fetched_at = 0;
    Cycle send_at = 0;
  };

  void blocking(Transaction& transaction, sc_core::sc_time& delay) override;
  unsigned debug(Transaction& transaction) override;
  tlm::tlm_response_status access(Transaction& transaction);
  tlm::tlm_response_status access_register(Transaction& transaction);
  u64& value_of(HostRegister which) { return registers_.at(static_cast<std::size_t>(which)); }
  void drive_interrupt();

  void tick();
  void serve_host();
  /// Tells whether the command has been dealt with at once.
  bool start_command();
  void start_launch(const LaunchCommand& command);
  void send_grid();
  void take_ended_grid();
  void raise(u64 causes);
  void complete(AddressRange destination, Reply reply, std::string_view message = {});

  const CommandProcessorConfig config_;
  std::unique_ptr<Firmware> firmware_;
  std::array<u64, host_registers.size()> registers_{};
  sc_core::sc_event interrupt_changed_;
  Pool<Grid> grids_;
  Grid* starting_ = nullptr;
  unsigned running_grids_ = 0;
  bool running_functional_ = false;
};

}  // namespace heddle
