#pragma once

#include <filesystem>
#include <string>

namespace heddle {

constexpr const char* static_runtime_advice =
    "has NVIDIA's CUDA runtime linked in statically, so Heddle cannot take its place. Rebuild it with 'nvcc -cudart "
    "shared', or with CMAKE_CUDA_RUNTIME_LIBRARY=Shared";

/// What an executable file shows of its use of CUDA. A script shows nothing.
struct ProgramFile {
  std::filesystem::path path;
  bool has_device_code = false;
  std::string runtime;     // the libcudart that it needs, or nothing
  bool has_rpath = false;  // which the loader searches before LD_LIBRARY_PATH
};

/// Finds a program as a shell would. Throws InputError.
ProgramFile inspect_program(const std::string& name);

/// Where Heddle's libcudart and libcuda lie. Throws InputError if they are missing.
std::filesystem::path cuda_libraries_folder();
/// Throws InputError if those cannot take the place of the program's runtime.
void check_runtime(const ProgramFile& program, const std::string& name);

}  // namespace heddle
