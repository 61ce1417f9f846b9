#pragma once

#include <map>
#include <optional>
#include <string>

#include "host/launch_result.h"
#include "platforms/gpu.h"

namespace heddle {

/// What follows from the counters of a timed launch.
struct Performance {
  double seconds = 0;
  double ipc = 0;                     // warp instructions of an SM in each cycle in which it held a warp
  double achieved_occupancy = 0;      // the fraction of its warp slots that were taken in those cycles
  double theoretical_occupancy = 0;   // the fraction that this kernel's blocks could take
  std::optional<double> l1_hit_rate;  // of the sectors of global loads, if there were any
  std::optional<double> l2_hit_rate;  // of the sectors that SMs read
  double dram_bytes_per_second = 0;
};

Performance performance_of(const LaunchResult& launch, const GpuConfig& gpu);

/// The warp-cycles spent in each kind of stall, by Nsight Compute's name for the reason.
CounterTotals stalls_by_reason(const LaunchResult& launch);

/// The metrics of Nsight Compute that are not a counter's plain sum, by their full names.
std::map<std::string, double> derived_metrics(const LaunchResult& launch, const GpuConfig& gpu);

}  // namespace heddle
