#pragma once

#include <map>
#include <optional>
#include <set>

#include "host/cuda/device.h"
#include "host/cuda/streams.h"

namespace heddle::cuda {

/// All that cudaDeviceReset throws away. Every context of the driver API is this one.
struct Context {
  Context(Device& gpu, std::mutex& lock)
      : device(gpu), memory(gpu.driver()), scheduler(gpu, memory, lock), streams(scheduler) {}

  Device& device;
  Memory memory;
  Scheduler scheduler;
  Streams streams;

  // Settings that a program can read back, but that change nothing.
  unsigned flags = 0;
  unsigned cache_preference = 0;
  unsigned bank_preference = 0;
  std::map<int, u64> kept_limits;

  LoadSite site() { return {device.driver(), memory, device.properties().compute_capability}; }
  void enqueue(Stream* stream, Work work) { streams.enqueue(streams.at(stream), std::move(work)); }
  void synchronize(Stream* stream) { scheduler.wait_for(streams.last_task(streams.at(stream))); }
};

/// A variable of a module, as nvcc registers it.
struct Symbol {
  Module* module = nullptr;
  std::string name;
  bool is_managed = false;
  bool is_bound = false;  // the host's pointer to a managed variable has been set
};

/// What belongs to one thread of the program.
struct ThreadState {
  struct Configuration {
    Dim3 grid;
    Dim3 block;
    u64 shared_bytes = 0;
    Stream* stream = nullptr;
  };

  Status last_error = Status::success;
  std::vector<Configuration> configurations;  // of <<<...>>>, whose arguments may launch kernels too
  std::vector<const void*> contexts;
  int capture_mode = 0;
};

ThreadState& this_thread();

/// The state behind libcudart and libcuda. A C interface leaves no choice but to have one for the process.
class Process {
 public:
  /// Runs one call of the program under the lock, and turns what it throws into a result.
  static Status serve(const std::function<void(Process&)>& call);

  /// These two build the GPU at their first use.
  Device& device();
  Context& context();
  bool has_context() const { return context_ != nullptr; }
  void reset();

  Handles<Module> modules;
  std::map<const void*, Function*> functions;  // by the address of the host's stub, and by their own
  std::map<void*, Symbol> symbols;             // by the address of the host's stand-in
  Handles<std::string> linkers;                // each with the image that it has been given

  bool driver_initialized = false;
  unsigned primary_context_users = 0;
  std::set<const void*> created_contexts;
  u64 last_context = 0;

  Function& function(const void* handle) const;
  void bind_managed_variables(Module& module);
  void remove_module(Module* module);

  void tell_once(const std::string& message);
  /// Says that a call is not supported, and fails it.
  [[noreturn]] void unsupported(std::string_view what);
  /// Says why the program's device code cannot run at all, and makes `heddle exec` fail.
  void refuse_program(const std::string& reason);

 private:
  Process();
  Status run(const std::function<void(Process&)>& call);

  std::mutex lock_;
  std::optional<ExecSettings> settings_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Context> context_;
  std::set<std::string> told_;
  bool broken_ = false;
};

}  // namespace heddle::cuda
