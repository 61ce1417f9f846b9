#include "host/json_report.h"

#include <nlohmann/json.hpp>

#include "host/bottleneck.h"
#include "host/exec_settings.h"
#include "host/metrics.h"
#include "host/peaks.h"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;

/// Calls `action` for each parameter.
template <class Action>
void for_each_parameter(GpuConfig gpu, const Action& action) {
  Parameters parameters;
  gpu.describe(parameters);
  std::ranges::for_each(parameters.all(), action);
}

Json json_preamble(const std::string& platform, const GpuConfig& gpu) {
  Json json{{"format_version", json_format_version}, {"heddle_version", HEDDLE_VERSION}, {"platform", platform}};
  for_each_parameter(gpu, [&](const Parameter& parameter) {
    std::visit([&](const auto& value) { json["parameters"][parameter.key] = value; }, parameter.get());
  });
  return json;
}

Json json_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json timing_json(const LaunchResult& launch, const GpuConfig& gpu) {
  const Performance performance = performance_of(launch, gpu);
  const Bottleneck bottleneck = bottleneck_of(launch, gpu);
  Json json{
      {"cycles", launch.cycles.value_or(0)},
      {"seconds", performance.seconds},
      {"ipc", performance.ipc},
      {"achieved_occupancy", performance.achieved_occupancy},
      {"theoretical_occupancy", performance.theoretical_occupancy},
      {"l1_hit_rate", json_or_null(performance.l1_hit_rate)},
      {"l2_hit_rate", json_or_null(performance.l2_hit_rate)},
      {"dram_bytes_per_second", performance.dram_bytes_per_second},
      {"limited_by", bottleneck.name},
      {"limit_evidence", bottleneck.evidence},
  };
  for (const auto& [unit, average, busiest] : unit_loads(launch, gpu)) {
    json["unit_loads"][unit] = {{"average", average}, {"busiest", busiest}};
  }
  return json;
}

Json launch_json(const LaunchResult& launch, const GpuConfig& gpu) {
  Json json{
      {"kernel", launch.kernel},
      {"name", readable_kernel_name(launch.kernel)},
      {"number", launch.number},
      {"round", launch.round},
      {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
      {"block", {launch.block.x, launch.block.y, launch.block.z}},
      {"registers", launch.needs.registers},
      {"static_shared_bytes", launch.needs.shared_bytes},
      {"dynamic_shared_bytes", launch.dynamic_shared_bytes},
      {"local_bytes", launch.needs.local_bytes},
      {"blocks_per_sm", launch.occupancy.blocks},
      {"blocks_per_sm_limited_by", launch.occupancy.limited_by},
      {"functional", !launch.cycles},
      {"overlapped", launch.overlapped},
  };
  if (launch.cycles) json.update(timing_json(launch, gpu));
  Json& counters = json["counters"];
  for (const auto& [name, total] : launch.counters) {
    if (launch.cycles || total.sum != 0) counters[name + ".sum"] = total.sum;
  }
  for (const auto& [name, value] : derived_metrics(launch, gpu)) counters[name] = value;
  return json;
}

/// File names need not be UTF-8.
std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace

std::string run_json(const std::string& workload, const std::string& platform, const GpuConfig& gpu,
                     std::span<const LaunchResult> launches) {
  Json json = json_preamble(platform, gpu);
  json["workload"] = workload;
  json["launches"] = Json::array();
  for (const LaunchResult& launch : launches) json["launches"].push_back(launch_json(launch, gpu));
  return json_text(json);
}

std::string platform_json(const std::string& platform, const GpuConfig& gpu, const CounterTotals& counters) {
  Json json = json_preamble(platform, gpu);
  for (const Peak& peak : peaks_of(gpu)) json["peaks"][peak.key] = peak.value;
  for_each_parameter(gpu, [&](const Parameter& parameter) {
    json["parameter_reference"][parameter.key] = {{"meaning", parameter.meaning}, {"allowed", parameter.allowed}};
  });
  for (const auto& [name, total] : counters) {
    json["counter_reference"][name] = {{"meaning", total.meaning}, {"instances", total.instances}};
  }
  return json_text(json);
}

}  // namespace heddle
