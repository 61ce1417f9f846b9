#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/arguments.h"
#include "host/buffer.h"

namespace heddle {

/// One entry of a workload's `launches`.
struct KernelCall {
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  u32 shared_bytes = 0;
  u32 registers = 0;  // 0 leaves the choice to the lowering
  bool cooperative = false;
  std::vector<Argument> arguments;

  Place kernel_place;
  Place block_place;
  Place arguments_place;
};

/// A workload file, checked as far as it can be without its module and a platform.
struct Workload {
  std::filesystem::path module_file;
  std::string module_text;
  bool cold_caches = false;
  std::vector<Buffer> buffers;
  std::optional<std::size_t> globals;  // the buffer that stands for all .global variables of the module
  std::optional<std::size_t> constants;
  std::vector<KernelCall> launches;
  std::vector<std::size_t> outputs;  // indices of buffers
};

/// Throws InputError.
Workload load_workload(const std::filesystem::path& file);

}  // namespace heddle
