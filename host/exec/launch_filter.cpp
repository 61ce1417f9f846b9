#include "host/exec/launch_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "host/results/kernel_name.h"
#include "support/error.h"

namespace heddle {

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

}  // namespace heddle
