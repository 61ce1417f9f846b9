#include "host/results/bottleneck.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/results/metrics.h"

namespace heddle {
namespace {

/// Below this load on every unit, Nsight Compute too takes a kernel to be bound by latency.
constexpr double saturated_load = 0.6;

std::string main_stall(const LaunchResult& launch) {
  const auto stalls = stalls_by_reason(launch);
  const auto longest = std::ranges::max_element(stalls, {}, [](const auto& stall) { return stall.second.sum; });
  if (longest == stalls.end() || longest->second.sum == 0) return "too few warps";
  const auto& [reason, cycles] = *longest;
  return fmt::format("{:.0f}% of {} ({})", 100 * static_cast<double>(cycles.sum) / launch.sum("sm__warps_active"),
                     *cycles.meaning != 0 ? cycles.meaning : "warp-cycles", reason);
}

struct BusyUnit {
  std::string name;
  std::string busy_counter;
  double clock_mhz;
};

std::string name_of_unit(std::string_view prefix) {
  const std::map<std::string_view, std::string_view> names{{"tex", "texture unit"},
                                                           {"polymorph", "PolyMorph engine"},
                                                           {"rtcore", "RT core"},
                                                           {"raster", "raster engine"},
                                                           {"rop", "ROP"}};
  return std::string(names.contains(prefix) ? names.at(prefix) : prefix);
}

std::vector<BusyUnit> busy_units(const LaunchResult& launch, const GpuConfig& gpu) {
  std::vector<BusyUnit> units{
      {"DRAM", "dram__cycles_busy", gpu.memory.dram_clock_mhz()},
      {"L2", "lts__cycles_busy", gpu.memory.l2_clock_mhz},
      {"crossbar", "xbar__cycles_busy", gpu.sm_clock_mhz},
      {"L1 and shared memory", "l1tex__data_pipe_lsu_wavefronts", gpu.sm_clock_mhz},
  };
  for (const std::string_view pipe : std::span(pipe_names).first(pipe_count)) {
    units.push_back({fmt::format("{} pipe", pipe), fmt::format("smsp__pipe_{}_cycles_active", pipe), gpu.sm_clock_mhz});
  }
  const double issues_per_cycle = (gpu.sm.target.dual_issue ? 2.0 : 1.0) / gpu.sm.partition.issue_interval_cycles;
  units.push_back({"instruction issue", "smsp__inst_executed", gpu.sm_clock_mhz * issues_per_cycle});

  for (const auto& [counter, total] : launch.counters) {
    const std::string prefix = counter.substr(0, counter.find("__"));
    // A copy engine counts a copy when it ends, and no launch waits for it.
    if (counter != prefix + "__cycles_busy" || total.sum == 0 || prefix == "ce") continue;
    if (std::ranges::count(units, counter, &BusyUnit::busy_counter) == 0) {
      units.push_back({name_of_unit(prefix), counter, gpu.sm_clock_mhz});
    }
  }
  return units;
}

}  // namespace

double working_cycles(const LaunchResult& launch, const GpuConfig& gpu) {
  return std::max(static_cast<double>(launch.cycles.value_or(0)) - gpu.command_processor.launch_cycles, 1.0);
}

std::vector<UnitLoad> unit_loads(const LaunchResult& launch, const GpuConfig& gpu) {
  const double microseconds = working_cycles(launch, gpu) / gpu.sm_clock_mhz;
  std::vector<UnitLoad> loads;
  for (const auto& [name, busy_counter, clock_mhz] : busy_units(launch, gpu)) {
    const CounterTotal busy = launch.counter(busy_counter);
    const double cycles = microseconds * clock_mhz;
    loads.push_back({name, busy.average() / cycles, static_cast<double>(busy.max) / cycles, busy_counter});
  }
  std::ranges::stable_sort(loads, std::greater{}, &UnitLoad::busiest);
  return loads;
}

Bottleneck bottleneck_of(const LaunchResult& launch, const GpuConfig& gpu) {
  const Cycle cycles = launch.cycles.value_or(1);
  const Cycle fixed_cycles = gpu.command_processor.launch_cycles;
  if (2 * fixed_cycles > cycles) {
    return {"launch overhead",
            fmt::format("{}% of the cycles are the fixed cost of a launch", 100 * fixed_cycles / cycles)};
  }

  const UnitLoad top = unit_loads(launch, gpu).front();
  const bool uneven = top.average < 0.8 * top.busiest;
  const std::string load = uneven ? fmt::format("{:.0f}% busy in its busiest instance, {:.0f}% on average",
                                                100 * top.busiest, 100 * top.average)
                                  : fmt::format("{:.0f}% busy", 100 * top.average);
  if (top.busiest >= saturated_load) return {top.unit, load};
  return {"latency", fmt::format("{}; the busiest unit, {}, is {}", main_stall(launch), top.unit, load)};
}

std::string bottleneck_sentence(std::string_view kernel, const Bottleneck& bottleneck) {
  const auto& [name, evidence] = bottleneck;
  if (name == "latency" || name == "launch overhead")
    return fmt::format("{} is limited by {}: {}.", kernel, name, evidence);
  const bool takes_article = name != "DRAM" && name != "instruction issue";
  return fmt::format("{} is limited by {}{}, which is {}.", kernel, takes_article ? "the " : "", name, evidence);
}

}  // namespace heddle
