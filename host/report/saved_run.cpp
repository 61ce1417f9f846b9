#include "host/report/saved_run.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/results/json_report.h"
#include "platforms/input_file.h"

namespace heddle {
namespace {

nlohmann::json parse_results(const Place& place) {
  constexpr unsigned most_mib = 1024;
  constexpr int most_depth = 16;
  const auto limit_depth = [&](int depth, nlohmann::json::parse_event_t /*event*/, const nlohmann::json& /*parsed*/) {
    if (depth > most_depth) place.fail(fmt::format("it is nested more than {} deep", most_depth));
    return true;
  };
  try {
    return nlohmann::json::parse(read_input(place.source, most_mib), limit_depth);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    place.fail(fmt::format("it is not JSON: {:.200}", message.substr(message.find(' ') + 1)));
  }
}

void add_saved_values(const nlohmann::json& object, const std::string& prefix, SavedValues& values) {
  for (const auto& [name, value] : object.items()) {
    const std::string key = prefix + name;
    if (value.is_object()) {
      add_saved_values(value, key + '.', values);
    } else if (!value.is_null()) {
      if (value.is_number()) values.numbers[key] = value;
      values.texts[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
}

/// Removes a member, which may be absent.
nlohmann::json take_member(nlohmann::json& results, const std::string& key, nlohmann::json::value_t type,
                           const Place& place) {
  nlohmann::json member(type);
  const std::string wanted = member.type_name();
  if (results.contains(key)) member.swap(results[key]);
  if (member.type() != type) place.fail(fmt::format("'{}' must be an {}", key, wanted));
  results.erase(key);
  return member;
}

std::vector<SavedValues> take_list(nlohmann::json& results, const std::string& key, const Place& place) {
  std::vector<SavedValues> list;
  for (const nlohmann::json& item : take_member(results, key, nlohmann::json::value_t::array, place)) {
    if (!item.is_object()) place.fail(fmt::format("{}[{}] must be an object", key, list.size()));
    add_saved_values(item, "", list.emplace_back());
  }
  return list;
}

/// The first GPU's have their plain keys; the others list only where they differ from it.
SavedValues take_parameters(nlohmann::json& results, const Place& place) {
  SavedValues parameters;
  for (const char* key : {"parameters", "system_parameters"}) {
    add_saved_values(take_member(results, key, nlohmann::json::value_t::object, place), "", parameters);
  }
  const std::vector<SavedValues> devices = take_list(results, "devices", place);
  parameters.texts["GPUs"] = std::to_string(devices.size());
  constexpr std::string_view own = "parameters.";
  for (const SavedValues& device : devices) {
    for (const auto& [key, text] : device.texts) {
      if (key.starts_with(own)) parameters.texts[device.text("name") + ": " + key.substr(own.size())] = text;
    }
  }
  return parameters;
}

}  // namespace

std::optional<double> SavedValues::number(const std::string& key) const {
  const auto found = numbers.find(key);
  return found != numbers.end() ? std::optional(found->second) : std::nullopt;
}

std::string SavedValues::text(const std::string& key) const {
  const auto found = texts.find(key);
  return found != texts.end() ? found->second : "";
}

SavedRun read_saved_run(const std::string& file) {
  const Place place{file};
  nlohmann::json results = parse_results(place);
  if (!results.contains("launches")) {
    place.fail("it has no 'launches', so it is not what 'heddle run --json' or 'heddle exec --json' writes");
  }
  if (results["format_version"] != json_format_version) {
    place.fail(fmt::format("its format_version is {:.40}, but this Heddle reads {}", results["format_version"].dump(),
                           json_format_version));
  }
  SavedRun run{.parameters = take_parameters(results, place),
               .launches = take_list(results, "launches", place),
               .copies = take_list(results, "copies", place)};
  add_saved_values(results, "", run.totals);
  for (std::size_t i = 0; i < run.launches.size(); ++i) {
    const SavedValues& launch = run.launches[i];
    if (launch.text("kernel").empty()) place.fail(fmt::format("launches[{}] has no 'kernel'", i));
    if (launch.text("functional") != "true" && !(launch.number("cycles") && launch.number("seconds"))) {
      place.fail(fmt::format("launches[{}] is timed, and must have numbers for 'cycles' and 'seconds'", i));
    }
  }
  return run;
}

}  // namespace heddle
