#pragma once

#include "host/cuda/calls/entry.h"

namespace heddle::cuda {

/// A launch as a program describes it. It starts as cudaKernelNodeParams does.
struct LaunchOrder {
  const void* function = nullptr;
  Dim3 grid;
  Dim3 block;
  u32 shared_bytes = 0;
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or, for the driver API, keys and values that name one buffer of all
};

/// Checks a launch as CUDA does, and takes a copy of its arguments.
KernelLaunch prepare_launch(Process& process, Api api, const LaunchOrder& order, bool cooperative = false);

}  // namespace heddle::cuda
