#pragma once

#include <string>

namespace heddle {

/// A kernel's name as C++ spells it.
std::string readable_kernel_name(const std::string& name);
/// Without namespaces, template arguments or parameters.
std::string bare_kernel_name(const std::string& name);

}  // namespace heddle
