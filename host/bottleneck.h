#pragma once

#include <string>
#include <vector>

#include "host/launch_result.h"
#include "platforms/gpu.h"

namespace heddle {

/// The fraction of a launch, less its fixed cost, in which one kind of unit was busy.
struct UnitLoad {
  std::string unit;
  double average = 0;
  double busiest = 0;  // of one instance
};

/// Sorted by the busiest instance, highest first.
std::vector<UnitLoad> unit_loads(const LaunchResult& launch, const GpuConfig& gpu);

/// What limited a timed launch.
struct Bottleneck {
  std::string name;  // a unit, "latency" or "launch overhead"
  std::string evidence;
};

Bottleneck bottleneck_of(const LaunchResult& launch, const GpuConfig& gpu);

}  // namespace heddle
