#pragma once

#include <regex.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/types.h"

namespace heddle {

/// Picks launches as --timed does. Without patterns it picks them all.
class LaunchFilter {
 public:
  /// Each pattern lists numbers and ranges, as in 0,4-7, or is a regular expression for names. Throws InputError.
  explicit LaunchFilter(std::span<const std::string> patterns);

  bool admits(const std::string& kernel, u64 number) const;

 private:
  void add_numbers(const std::string& list);
  void add_expression(const std::string& text);

  std::vector<std::pair<u64, u64>> numbers_;
  std::vector<std::shared_ptr<regex_t>> expressions_;
};

}  // namespace heddle
