#include "support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace heddle {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

InputError::InputError(std::string_view file, unsigned line, std::string_view cause)
    : std::runtime_error(fmt::format("{}:{}: {}", file, line, cause)) {}

std::string suggest(std::string_view given, std::span<const std::string> valid) {
  constexpr std::size_t compared_letters = 128;  // bounds the cost for absurdly long names
  const std::string* nearest = nullptr;
  std::size_t least = 0;
  for (const std::string& name : valid) {
    // A name that was only cut short, say before its unit, counts as one slip.
    const auto distance =
        name.starts_with(given) && !given.empty()
            ? std::min<std::size_t>(name.size() - given.size(), 1)
            : edit_distance(given.substr(0, compared_letters), std::string_view{name}.substr(0, compared_letters));
    if (nearest == nullptr || distance < least) {
      nearest = &name;
      least = distance;
    }
  }
  return nearest != nullptr ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

}  // namespace heddle
