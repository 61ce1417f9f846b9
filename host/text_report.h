#pragma once

#include <span>
#include <string>

#include "host/launch_result.h"
#include "platforms/gpu.h"

// What the command prints for people.

namespace heddle {

/// A platform's name and main figures, on one line without its end.
std::string platform_headline(const std::string& name, const GpuConfig& gpu);

/// The peaks, every parameter and every counter.
std::string platform_text(const std::string& name, GpuConfig gpu, const CounterTotals& counters);

std::string launch_text(const LaunchResult& launch, const GpuConfig& gpu);

/// The sum of several timed launches.
std::string total_text(std::span<const LaunchResult> launches, const GpuConfig& gpu);

}  // namespace heddle
