#include "host/text_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/bottleneck.h"
#include "host/metrics.h"
#include "host/peaks.h"
#include "platforms/parameter_loader.h"

namespace heddle {
namespace {

std::string grouped(u64 count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string dimensions(Dim3 shape) {
  std::vector<u32> extents{shape.x, shape.y, shape.z};
  while (extents.size() > 1 && extents.back() == 1) extents.pop_back();
  return fmt::to_string(fmt::join(extents, " x "));
}

std::string duration(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6) : fmt::format("{:.3f} ms", seconds * 1e3);
}

std::string percent(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.1f}%", 100 * *fraction) : "no loads";
}

std::string summary_row(std::string_view label, std::string_view value) {
  return fmt::format("  {:16}{}\n", label, value);
}

std::string timing_rows(const LaunchResult& launch, const GpuConfig& gpu) {
  const Performance performance = performance_of(launch, gpu);
  const Bottleneck bottleneck = bottleneck_of(launch, gpu);
  const double dram_peak = gpu.memory.peak_dram_bytes_per_second();
  return summary_row("cycles", grouped(launch.cycles.value_or(0))) +
         summary_row("time", duration(performance.seconds)) +
         summary_row("IPC", fmt::format("{:.2f} per active SM", performance.ipc)) +
         summary_row("occupancy",
                     fmt::format("{} achieved, {} theoretical ({} per SM, limited by {})",
                                 percent(performance.achieved_occupancy), percent(performance.theoretical_occupancy),
                                 counted(launch.occupancy.blocks, "block"), launch.occupancy.limited_by)) +
         summary_row("L1 hit rate", percent(performance.l1_hit_rate)) +
         summary_row("L2 hit rate", percent(performance.l2_hit_rate)) +
         summary_row("DRAM bandwidth",
                     fmt::format("{:.1f} GB/s, {} of the peak", performance.dram_bytes_per_second / 1e9,
                                 percent(performance.dram_bytes_per_second / dram_peak))) +
         summary_row("limited by", fmt::format("{}: {}", bottleneck.name, bottleneck.evidence));
}

}  // namespace

std::string platform_headline(const std::string& name, const GpuConfig& gpu) {
  return fmt::format("{:8} {} ({} at {:g} MHz, {:g} MiB L2, {:.0f} GB/s)", name, gpu.description,
                     counted(gpu.sm_count(), "SM"), gpu.sm_clock_mhz,
                     static_cast<double>(gpu.memory.l2_bytes()) / 0x1p20,
                     gpu.memory.peak_dram_bytes_per_second() / 1e9);
}

std::string platform_text(const std::string& name, GpuConfig gpu, const CounterTotals& counters) {
  std::string text = platform_headline(name, gpu) + "\n\nPeaks\n";
  for (const auto& [key, value, meaning] : peaks_of(gpu)) {
    text += fmt::format("  {:22}{:10.6g}  {}\n", key, value, meaning);
  }

  Parameters parameters;
  gpu.describe(parameters);
  text += "\nParameters\n";
  for (const Parameter& parameter : parameters.all()) {
    text += fmt::format("  {:60}  {}; {}\n", fmt::format("{} = {}", parameter.key, to_text(parameter.get())),
                        parameter.meaning, parameter.allowed);
  }

  text += "\nCounters\n";
  for (const auto& [counter, total] : counters) text += fmt::format("  {:60}  {}\n", counter, total.meaning);
  return text;
}

std::string launch_text(const LaunchResult& launch, const GpuConfig& gpu) {
  return fmt::format("\n{}{}: grid {}, block {}, {}, {} of shared memory\n", launch.kernel,
                     launch.round == 0 ? "" : fmt::format(" (round {})", launch.round + 1), dimensions(launch.grid),
                     dimensions(launch.block), counted(launch.needs.registers, "register"),
                     counted(u64{launch.needs.shared_bytes} + launch.dynamic_shared_bytes, "byte")) +
         summary_row("instructions",
                     fmt::format("{} by warps, {} by threads", grouped(launch.counter("smsp__inst_executed").sum),
                                 grouped(launch.counter("smsp__thread_inst_executed").sum))) +
         (launch.cycles ? timing_rows(launch, gpu) : "");
}

std::string total_text(std::span<const LaunchResult> launches, const GpuConfig& gpu) {
  Cycle cycles = 0;
  double seconds = 0;
  for (const LaunchResult& launch : launches) {
    cycles += launch.cycles.value_or(0);
    seconds += performance_of(launch, gpu).seconds;
  }
  return fmt::format("\n{} launches: {} cycles, {}\n", launches.size(), grouped(cycles), duration(seconds));
}

}  // namespace heddle
