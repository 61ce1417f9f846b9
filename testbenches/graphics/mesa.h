#pragma once

#include "host/scene/bitmap.h"
#include "host/workload/workload.h"

namespace heddle {

/// What Mesa's software renderer makes of a workload whose steps are draws to one target, with the shipped shaders.
Bitmap draw_with_mesa(const Workload& workload);

}  // namespace heddle
