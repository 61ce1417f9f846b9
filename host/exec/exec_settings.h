#pragma once

#include <regex.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/report/inspection.h"
#include "support/types.h"

namespace heddle {

/// What `heddle exec` tells the CUDA libraries in the program, through one environment variable.
struct ExecSettings {
  static constexpr const char* variable = "HEDDLE_EXEC";

  std::string platform;
  std::vector<std::string> overrides;
  bool functional = false;
  bool uses_sass = false;
  bool sample = false;
  unsigned threads = 1;
  Cycle max_cycles = 0;
  std::vector<std::string> timed;
  std::string capture;  // a folder, or nothing
  std::string journal;  // a file, or nothing
  InspectionOptions inspection;

  std::string encode() const;
  /// Throws InputError.
  static ExecSettings from_environment();
};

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

/// A kernel's name as C++ spells it.
std::string readable_kernel_name(const std::string& name);
/// Without namespaces, template arguments or parameters.
std::string bare_kernel_name(const std::string& name);

}  // namespace heddle
