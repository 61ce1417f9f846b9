#include "host/results/json_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/driver/address_space.h"
#include "host/results/bottleneck.h"
#include "host/results/estimate.h"
#include "host/results/kernel_name.h"
#include "host/results/metrics.h"
#include "host/results/peaks.h"
#include "platforms/power/area.h"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;

/// Calls `action` for each parameter.
template <class Config, class Action>
void for_each_parameter(Config config, const Action& action) {
  Parameters parameters;
  config.describe(parameters);
  std::ranges::for_each(parameters.all(), action);
}

template <class Config>
Json parameters_json(const Config& config) {
  Json json;
  for_each_parameter(config, [&](const Parameter& parameter) {
    std::visit([&](const auto& value) { json[parameter.key] = value; }, parameter.get());
  });
  return json;
}

Json json_preamble(const std::string& platform, const GpuConfig& gpu) {
  return {{"format_version", json_format_version},
          {"heddle_version", HEDDLE_VERSION},
          {"platform", platform},
          {"parameters", parameters_json(gpu)}};
}

/// Each lists the parameters in which it differs from the first.
Json devices_json(const SystemConfig& system, const Json& of_first) {
  Json devices = Json::array();
  for (const SystemConfig::Board& board : system.gpus) {
    const Json all = parameters_json(board.config);
    Json own = Json::object();
    for (const auto& [key, value] : all.items()) {
      if (!of_first.contains(key) || value != of_first[key]) own[key] = value;
    }
    devices.push_back({{"name", device_name(devices.size())}, {"platform", board.platform}, {"parameters", own}});
  }
  return devices;
}

Json slot_json(const Slot& slot, bool timed) {
  Json json{{"device", slot.device}, {"context", slot.context}, {"stream", slot.stream}};
  if (timed) json.update({{"start_seconds", slot.start_seconds}, {"end_seconds", slot.end_seconds}});
  return json;
}

Json copy_json(const CopyResult& copy) {
  Json json{{"number", copy.number}, {"round", copy.round}, {"from", copy.from},
            {"to", copy.to},         {"bytes", copy.bytes}, {"functional", copy.functional}};
  json.update(slot_json(copy.slot, !copy.functional));
  if (copy.functional) return json;
  json["seconds"] = copy.slot.seconds();
  json["bytes_per_second"] = static_cast<double>(copy.bytes) / copy.slot.seconds();
  return json;
}

Json link_json(const LinkResult& link) {
  Json json{
      {"from", link.from}, {"to", link.to}, {"kind", link.kind}, {"peak_bytes_per_second", link.peak_bytes_per_second}};
  for (const auto& [name, count] : link.counters) json["counters"][name + ".sum"] = count;
  return json;
}

Json check_json(const CheckResult& check) {
  return {{"buffer", check.buffer}, {"passed", !check.errors}, {"errors", check.errors.value_or("")}};
}

template <class Item, class Convert>
Json json_list(const std::vector<Item>& items, const Convert& convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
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
  for (const UnitLoad& load : unit_loads(launch, gpu)) {
    json["unit_loads"][load.unit] = {{"average", load.average}, {"busiest", load.busiest}};
  }
  const Energy energy = energy_of(launch, gpu);
  json.update({{"joules", energy.joules()},
               {"watts", energy.joules() / performance.seconds},
               {"power_is_estimate", power_is_estimate(gpu)}});
  for (const auto& [block, event_joules, idle_joules, leakage_joules] : energy.blocks) {
    json["energy"][std::string(block)] = {
        {"event_joules", event_joules}, {"idle_joules", idle_joules}, {"leakage_joules", leakage_joules}};
  }
  return json;
}

Json total_json(const Estimate::Total& total) {
  return {{"launches", total.launches},
          {"timed", total.timed},
          {"cycles", std::llround(total.cycles)},
          {"seconds", total.seconds}};
}

void add_estimate(Json& run, const Estimate& estimate) {
  for (std::size_t i = 0; i < estimate.cycles.size(); ++i) {
    run["launches"][i]["estimated_cycles"] = std::llround(estimate.cycles[i]);
  }
  Json json = total_json(estimate.total);
  json["furthest_from_sample"] = estimate.furthest_from_sample;
  for (const auto& [kernel, total] : estimate.by_kernel) json["kernels"][kernel] = total_json(total);
  run["estimate"] = json;
}

/// File names need not be UTF-8.
std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace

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
  json.update(slot_json(launch.slot, launch.cycles.has_value()));
  if (launch.cycles) json.update(timing_json(launch, gpu));
  Json& counters = json["counters"];
  for (const auto& [name, total] : launch.counters) {
    if (launch.cycles || total.sum != 0) counters[name + ".sum"] = total.sum;
  }
  for (const auto& [name, value] : derived_metrics(launch, gpu)) counters[name] = value;
  return json;
}

std::string run_json(const std::string& workload, const std::string& platform, const SystemConfig& system,
                     const RunResult& result) {
  Json json = json_preamble(platform, system.gpus.front().config);
  json["workload"] = workload;
  json["launches"] = json_list(result.launches, [&](const LaunchResult& launch) {
    return launch_json(launch, system.gpus.at(launch.slot.device).config);
  });
  json["copies"] = json_list(result.copies, copy_json);
  if (result.is_sampled) {
    add_estimate(json, Estimate(result.launches, system));
  } else {
    json["seconds"] = result.seconds();
  }
  if (const auto joules = joules_of(result, system)) json["joules"] = *joules;
  json["area_mm2"] = area_mm2(system);
  json["checks"] = json_list(result.checks, check_json);
  json["links"] = json_list(result.links, link_json);
  const Json devices = devices_json(system, json["parameters"]);
  json["devices"] = devices;
  json["system_parameters"] = parameters_json(system);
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
