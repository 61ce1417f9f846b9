#pragma once

#include "host/driver.h"
#include "host/launch_result.h"
#include "platforms/gpu.h"

namespace heddle {

/// A GPU with a driver, ready for commands. It ends the elaboration, so a process can have only one.
struct Machine {
  explicit Machine(const GpuConfig& config) : gpu("gpu", config), driver("driver", config.memory.capacity_bytes()) {
    driver.to_gpu.bind(gpu.host);
    gpu.interrupt.bind(interrupt);
    driver.interrupt.bind(interrupt);
    driver.open();
  }

  Gpu gpu;
  Driver driver;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  const CounterIndex counters{gpu};
};

/// The part of a result that is known before the launch.
inline LaunchResult describe_launch(std::string kernel, const LaunchRequest& request, Occupancy occupancy) {
  return {.kernel = std::move(kernel),
          .grid = request.grid,
          .block = request.block,
          .dynamic_shared_bytes = request.dynamic_shared_bytes,
          .needs = request.kernel.needs,
          .occupancy = std::move(occupancy)};
}

}  // namespace heddle
