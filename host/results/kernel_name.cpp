#include "host/results/kernel_name.h"

#include <boost/core/demangle.hpp>

namespace heddle {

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
