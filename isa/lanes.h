#pragma once

#include <array>

#include "support/types.h"

namespace heddle {

constexpr unsigned warp_size = 32;

/// One bit for each lane of a warp. A predicate register is one of these.
using LaneMask = u32;
constexpr LaneMask all_lanes = ~LaneMask{0};

/// One 32-bit register of a whole warp. A wider value takes consecutive rows, lowest word first.
struct alignas(64) Row : std::array<u32, warp_size> {};

}  // namespace heddle
