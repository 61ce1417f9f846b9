#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>
#include <span>
#include <string>
#include <systemc>

#include "host/device_heap.h"
#include "isa/program.h"
#include "modules/host_interface.h"

namespace heddle {

/// A module on the device.
struct DeviceModule {
  Program program;
  u64 handle = 0;
  u64 globals_address = 0;
  AddressRange constants;
};

/// A kernel on the device, ready to launch.
struct DeviceKernel {
  u64 handle = 0;
  KernelNeeds needs;
  u64 code_address = 0;
  u64 globals_address = 0;
  AddressRange constants;
};

struct LaunchRequest {
  DeviceKernel kernel;
  Dim3 grid;
  Dim3 block;
  u32 dynamic_shared_bytes = 0;
  std::vector<u8> arguments;
  bool functional = false;
  bool cold_caches = false;
  Cycle max_cycles = 0;  // 0 for no limit
};

/// Drives one GPU by its registers, its command queue and its interrupt, and moves data by debug transport. It is
/// called from outside the simulation, which it runs until the GPU has answered. A command that the GPU refuses
/// throws InputError.
class Driver : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Driver> to_gpu{"to_gpu"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  /// Is called after each microsecond of simulated time that the driver has waited.
  using Poll = std::function<void()>;

  Driver(const sc_core::sc_module_name& name, u64 memory_bytes);

  /// Ends the elaboration and sets up the queue. It comes before any other call.
  void open();

  /// Zeroed memory that kernels may use.
  u64 allocate(u64 bytes) { return heap_.allocate(bytes); }
  void write(u64 address, std::span<const u8> bytes);
  void read(u64 address, std::span<u8> bytes);

  DeviceModule load_module(std::string_view ptx, const std::string& file);
  /// `registers` is for each thread; 0 leaves the choice to the lowering.
  DeviceKernel load_kernel(const DeviceModule& module, std::string_view name, unsigned registers);
  /// Runs a grid to its end, and returns its cycles. Throws ProgramFault.
  Cycle launch(const LaunchRequest& request, const Poll& poll = {});

 private:
  SC_HAS_PROCESS(Driver);

  void on_interrupt();
  void wait_for_interrupt(const Poll& poll);
  u64 access(tlm::tlm_command command, HostRegister which, u64 value = 0);
  void transfer(tlm::tlm_command command, u64 address, std::span<u8> bytes);
  void load_segment(const Segment& segment, u64 address, u64 globals_address);
  /// Copies the bytes into `area`, which grows if it must, and tells where they are.
  AddressRange stage(AddressRange& area, std::span<const std::byte> bytes);
  template <class Command>
  Reply submit(Command command, const Poll& poll = {});

  DeviceHeap heap_;
  AddressRange queue_;
  AddressRange reply_;
  AddressRange text_;
  AddressRange name_;
  AddressRange arguments_;
  AddressRange mapped_;
  AddressRange local_memory_;
  u64 submitted_ = 0;
  bool interrupted_ = false;
};

}  // namespace heddle
