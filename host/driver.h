#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>
#include <list>
#include <span>
#include <string>
#include <systemc>

#include "host/device_heap.h"
#include "host/device_library.h"
#include "host/launch_request.h"

namespace heddle {

/// Drives one GPU by its registers, its command queue and its interrupt, and moves data by debug transport. It is
/// called from outside the simulation, which it runs whenever it has to wait. A command that the GPU refuses
/// throws InputError.
class Driver : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Driver> to_gpu{"to_gpu"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  /// Is called after each step that the driver has waited.
  using Poll = std::function<void()>;

  Driver(const sc_core::sc_module_name& name, u64 memory_bytes);

  /// Ends the elaboration and sets up the queue. It comes before any other call.
  void open();

  DeviceHeap& heap() { return heap_; }
  DeviceLibrary& library() { return library_; }

  /// Memory that kernels may use.
  u64 allocate_zeroed(u64 bytes);
  void clear(AddressRange range);
  void write(u64 address, std::span<const u8> bytes);
  void read(u64 address, std::span<u8> bytes);

  DeviceModule load_module(std::string_view text, const std::string& file);
  /// Frees its variables.
  void unload_module(const DeviceModule& module);
  /// `registers` is for each thread; 0 leaves the choice to the lowering.
  DeviceKernel load_kernel(const DeviceModule& module, std::string_view name, unsigned registers);
  /// Runs a grid to its end, and returns its cycles. Throws ProgramFault.
  Cycle launch(const LaunchRequest& request, const Poll& poll = {});

  /// Queues a grid, which may run beside those that have not ended.
  void start(const LaunchRequest& request, const LaunchWatcher& watcher);
  bool is_busy() const { return !launches_.empty(); }
  /// Simulates until the GPU has news, or for a microsecond at most, and tells the watchers.
  void step();

 private:
  SC_HAS_PROCESS(Driver);

  struct QueuedLaunch {
    LaunchWatcher watcher;
    bool functional = false;
    std::vector<u64> memory;  // its own until it ends
    AddressRange reply;
    u64 number = 0;  // of its command
  };

  void on_interrupt();
  u64 access(tlm::tlm_command command, HostRegister which, u64 value = 0);
  void transfer(tlm::tlm_command command, u64 address, std::span<u8> bytes);
  void load_segment(const Segment& segment, u64 address, u64 globals_address);
  /// Copies the bytes into `area`, which grows if it must, and tells where they are.
  AddressRange stage(AddressRange& area, std::span<const std::byte> bytes);
  template <class Command>
  void enqueue(Command command, AddressRange reply);
  template <class Command>
  Reply submit(Command command);
  std::pair<Reply, std::string> read_reply(AddressRange place);
  u64 local_bytes(const KernelNeeds& needs);
  /// Takes the memory of a launch, and fills it.
  LaunchCommand set_up(const LaunchRequest& request, QueuedLaunch& launch);
  void release(const QueuedLaunch& launch);
  void collect_launches();

  DeviceHeap heap_;
  AddressRange queue_;
  AddressRange reply_;
  AddressRange text_;
  AddressRange name_;
  DeviceLibrary library_{*this};
  std::list<QueuedLaunch> launches_;
  u64 submitted_ = 0;
  u64 started_ = 0;
  bool interrupted_ = false;
};

}  // namespace heddle
