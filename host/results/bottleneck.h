#pragma once

#include <string>
#include <vector>

#include "host/results/launch_result.h"
#include "platforms/gpu.h"

namespace heddle {

/// The SM cycles of a timed launch, less its fixed cost; at least 1.
double working_cycles(const LaunchResult& launch, const GpuConfig& gpu);

/// The fraction of a launch, less its fixed cost, in which one kind of unit was busy.
struct UnitLoad {
  std::string unit;
  double average = 0;
  double busiest = 0;  // of one instance
  std::string counter;
};

/// Any block with a counter UNIT__cycles_busy, in SM cycles, is among them once it has counted.
/// Sorted by the busiest instance, highest first.
std::vector<UnitLoad> unit_loads(const LaunchResult& launch, const GpuConfig& gpu);

/// What limited a timed launch.
struct Bottleneck {
  std::string name;  // a unit, "latency" or "launch overhead"
  std::string evidence;
};

Bottleneck bottleneck_of(const LaunchResult& launch, const GpuConfig& gpu);

std::string bottleneck_sentence(std::string_view kernel, const Bottleneck& bottleneck);

}  // namespace heddle
