#pragma once

#include <string>
#include <string_view>

#include "host/driver/launch_request.h"

namespace heddle {

class Driver;

/// How a user's code becomes the machine form.
struct FrontEnd {
  bool uses_sass = false;
  unsigned compute_capability = 0;  // of the GPU

  /// Loads PTX or a cubin. With `uses_sass`, PTX goes through ptxas. What NVIDIA's tools make is kept in the user's
  /// cache folder. Throws InputError.
  DeviceModule load(Driver& driver, std::string_view code, const std::string& file) const;
};

/// Whether a GPU runs the machine code of an architecture. Both are written as 86 for sm_86.
constexpr bool runs_cubin(unsigned compute_capability, unsigned architecture) {
  return architecture / 10 == compute_capability / 10 && architecture <= compute_capability;
}

}  // namespace heddle
