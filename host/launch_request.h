#pragma once

#include <functional>
#include <string>
#include <vector>

#include "isa/program.h"
#include "modules/host_interface.h"

// What a driver takes and gives. None of it needs SystemC.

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
  bool cooperative = false;  // the grid gets the memory for a barrier of all its blocks
  bool functional = false;
  bool cold_caches = false;
  Cycle max_cycles = 0;  // 0 for no limit
};

struct LaunchOutcome {
  Reply::Status status{};
  Cycle cycles = 0;
  std::string failure;  // the report of a fault or a hang, or nothing
  bool failed_assertion = false;
};

/// Follows a launch. Neither function may call the driver's commands.
struct LaunchWatcher {
  std::function<void()> started;  // the grid has passed the command processor
  std::function<void(const LaunchOutcome&)> ended;
};

}  // namespace heddle
