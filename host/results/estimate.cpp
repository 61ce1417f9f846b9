#include "host/results/estimate.h"

#include <algorithm>
#include <cmath>

namespace heddle {

Estimate::Estimate(std::span<const LaunchResult> launches, const SystemConfig& system) {
  using enum LaunchResult::Role;
  std::map<LaunchKind, std::vector<const LaunchResult*>> samples;
  for (const LaunchResult& launch : launches) {
    if (launch.role == sample) samples[LaunchKind(launch)].push_back(&launch);
  }

  for (const LaunchResult& launch : launches) {
    const GpuConfig& gpu = system.gpus.at(launch.slot.device).config;
    double& own = cycles.emplace_back(launch.cycles.value_or(0));
    const auto group = samples.find(LaunchKind(launch));
    if ((launch.role == estimated || launch.role == warm_up) && group != samples.end()) {
      const LaunchResult& nearest = *std::ranges::min(group->second, {}, [&](const LaunchResult* candidate) {
        return std::abs(candidate->warp_instructions() - launch.warp_instructions());
      });
      const bool counts_compare = !launch.overlapped && !nearest.overlapped && nearest.warp_instructions() != 0;
      const double growth = counts_compare ? launch.warp_instructions() / nearest.warp_instructions() - 1 : 0;
      const auto sampled = static_cast<double>(nearest.cycles.value_or(0));
      own = sampled + growth * (sampled - gpu.command_processor.launch_cycles);
      furthest_from_sample = std::max(furthest_from_sample, std::abs(growth));
    }
    for (Total* sum : {&total, &by_kernel[launch.kernel]}) {
      *sum = {sum->launches + 1, sum->timed + (launch.cycles ? 1 : 0), sum->cycles + own,
              sum->seconds + own / (gpu.sm_clock_mhz * 1e6)};
    }
  }
}

}  // namespace heddle
