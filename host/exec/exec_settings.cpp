#include "host/exec/exec_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <charconv>
#include <nlohmann/json.hpp>

#include "support/error.h"

template <>
struct nlohmann::adl_serializer<heddle::InspectionOptions> {
  static void to_json(nlohmann::json& json, const heddle::InspectionOptions& options) {
    json = {{"kernels", options.kernels}, {"blocks", options.blocks}, {"history", options.history}};
    if (!options.trace) return;
    json.update({{"block", options.trace->block}, {"warp", options.trace->warp}});
    if (options.trace->lane) json["lane"] = *options.trace->lane;
  }

  static void from_json(const nlohmann::json& json, heddle::InspectionOptions& options) {
    options = {json.at("kernels"), json.at("blocks"), json.at("history")};
    if (!json.contains("block")) return;
    options.trace = {json.at("block"), json.at("warp")};
    if (json.contains("lane")) options.trace->lane = json["lane"].get<unsigned>();
  }
};

namespace heddle {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ExecSettings, platform, overrides, functional, uses_sass, sample,
                                                threads, max_cycles, timed, capture, journal, inspection)

std::string ExecSettings::encode() const {
  try {
    return nlohmann::json(*this).dump();
  } catch (const nlohmann::json::exception&) {
    throw InputError("the options of 'heddle exec', and the folders that they name, must be UTF-8");
  }
}

ExecSettings ExecSettings::from_environment() {
  const char* text = std::getenv(variable);
  if (text == nullptr)
    throw InputError("no GPU is modelled. Start the program with 'heddle exec --platform NAME -- PROGRAM'");
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}", variable, error.what()));
  }
}

LaunchFilter::LaunchFilter(std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) {
    if (pattern.find_first_not_of("0123456789,-") == std::string::npos) {
      add_numbers(pattern);
    } else {
      add_expression(pattern);
    }
  }
}

void LaunchFilter::add_numbers(const std::string& list) {
  const char* at = list.c_str();
  const auto refuse = [&] {
    throw InputError(fmt::format("--timed cannot be '{}': launches are numbered as in 3 or 0,4-7", list));
  };
  const auto number = [&] {
    u64 value = 0;
    const auto [end, error] = std::from_chars(at, list.c_str() + list.size(), value);
    if (error != std::errc{}) refuse();
    at = end;
    return value;
  };
  const auto accept = [&](char wanted) {
    const bool found = *at == wanted;
    if (found) ++at;
    return found;
  };
  do {
    const u64 first = number();
    numbers_.emplace_back(first, accept('-') ? number() : first);
    if (numbers_.back().second < first) refuse();
  } while (accept(','));
  if (*at != '\0') refuse();
}

void LaunchFilter::add_expression(const std::string& text) {
  auto expression = std::make_unique<regex_t>();
  if (const int error = regcomp(expression.get(), text.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 128> cause{};
    regerror(error, expression.get(), cause.data(), cause.size());
    throw InputError(fmt::format("--timed cannot be '{}', which is no regular expression: {}", text, cause.data()));
  }
  expressions_.emplace_back(expression.release(),
                            [](regex_t* compiled) { regfree(std::unique_ptr<regex_t>(compiled).get()); });
}

bool LaunchFilter::admits(const std::string& kernel, u64 number) const {
  if (numbers_.empty() && expressions_.empty()) return true;
  const auto holds_number = [&](const auto& range) { return range.first <= number && number <= range.second; };
  const auto matches = [&](const auto& expression) {
    return std::ranges::any_of(
        std::array{kernel, readable_kernel_name(kernel), bare_kernel_name(kernel)},
        [&](const auto& name) { return regexec(expression.get(), name.c_str(), 0, nullptr, 0) == 0; });
  };
  return std::ranges::any_of(numbers_, holds_number) || std::ranges::any_of(expressions_, matches);
}

std::string readable_kernel_name(const std::string& name) {
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

std::string bare_kernel_name(const std::string& name) {
  std::string bare;
  int depth = 0;
  for (const char c : readable_kernel_name(name)) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) bare += c;
    if (c == '>' || c == ')') --depth;
  }
  return bare.substr(bare.find_last_of(": ") + 1);
}

}  // namespace heddle
