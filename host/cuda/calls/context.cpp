// Contexts, and finding the driver API's functions by name.
#include <dlfcn.h>

#include "host/cuda/calls/entry.h"
#include "host/exec/exec_program.h"

namespace heddle::cuda {
namespace {

void initialize(Process& process, unsigned flags) {
  require(flags == 0);
  process.devices();
  process.driver_initialized = true;
}

void check_device(Process& process, int device) {
  require(process.driver_initialized, Status::not_initialized);
  process.devices().at(device);
}

void push_context(Process& process, const void* handle) {
  process.context(handle);
  this_thread().contexts.push_back(handle);
}

void pop_context(Process& /*process*/, const void** handle) {
  auto& stack = this_thread().contexts;
  require(!stack.empty(), Status::invalid_context);
  if (handle != nullptr) *handle = stack.back();
  stack.pop_back();
}

void set_current_context(Process& process, const void* handle) {
  if (!this_thread().contexts.empty()) pop_context(process, nullptr);
  if (handle != nullptr) push_context(process, handle);
}

void get_current_context(Process& process, const void** handle) {
  check_device(process, 0);
  given(handle) = this_thread().contexts.empty() ? nullptr : this_thread().contexts.back();
}

void get_context_device(Context& context, int* device) { given(device) = int(context.id.device); }

/// A null handle means the current context.
Context& named_context(Process& process, const void* handle) {
  return handle != nullptr ? process.context(handle) : current_context(Api::driver, process);
}

void get_named_context_device(Process& process, int* device, const void* handle) {
  get_context_device(named_context(process, handle), device);
}

void synchronize_context(Context& context) {
  context.streams.refuse_if_capturing();
  context.scheduler.wait_for_all_of(context.id);
}

void synchronize_named_context(Process& process, const void* handle) {
  synchronize_context(named_context(process, handle));
}

void create_context(Process& process, const void** handle, unsigned /*flags*/, int device) {
  check_device(process, device);
  require(handle != nullptr);
  *handle = process.create_context(device);
  push_context(process, *handle);
}

void create_context_v3(Process& process, const void** handle, const void* /*affinity*/, int /*count*/, unsigned flags,
                       int device) {
  create_context(process, handle, flags, device);
}

void create_context_v4(Process& process, const void** handle, const void* /*parameters*/, unsigned flags, int device) {
  create_context(process, handle, flags, device);
}

void destroy_context(Process& process, const void* handle) {
  require(process.is_created(handle), Status::invalid_context);
  std::erase(this_thread().contexts, handle);
  process.end_context(handle);
}

void retain_primary_context(Process& process, const void** handle, int device) {
  check_device(process, device);
  given(handle) = process.primary_context(device);
  ++process.primary_context_users[device];
}

void release_primary_context(Process& process, int device) {
  check_device(process, device);
  require(process.primary_context_users[device] != 0, Status::invalid_context);
  if (--process.primary_context_users[device] == 0) process.end_context(process.primary_context(device));
}

void reset_primary_context(Process& process, int device) { process.end_context(process.primary_context(device)); }

void set_primary_flags(Process& process, int device, unsigned flags) {
  check_device(process, device);
  process.context(process.primary_context(device)).flags = flags;
}

void get_primary_state(Process& process, int device, unsigned* flags, int* active) {
  check_device(process, device);
  given(flags) = process.context(process.primary_context(device)).flags;
  given(active) = process.primary_context_users[device] != 0 ? 1 : 0;
}

/// The version of a function that a program built for `cuda_version` means by its plain name.
std::string versioned_name(const std::string& name, int cuda_version) {
  if (name == "cuCtxCreate" && cuda_version >= 11040) return name + (cuda_version >= 12050 ? "_v4" : "_v3");
  if ((name == "cuCtxSynchronize" || name == "cuCtxGetDevice") && cuda_version < 13000) return name;
  return name == "cuGetProcAddress" && cuda_version < 12000 ? name : name + "_v2";
}

void find_function(Process& /*process*/, const char* name, void** function, int cuda_version, u64 flags, int* outcome) {
  constexpr u64 per_thread_default_stream = 2;
  require(name != nullptr);
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  given(function) = nullptr;
  for (const std::string& candidate : {versioned_name(name, cuda_version), std::string(name)}) {
    if (*function == nullptr && flags == per_thread_default_stream)
      *function = dlsym(library, (candidate + "_ptsz").c_str());
    if (*function == nullptr) *function = dlsym(library, candidate.c_str());
  }
  if (outcome != nullptr) *outcome = *function != nullptr ? 0 : 1;
}

void find_function_v1(Process& process, const char* name, void** function, int cuda_version, u64 flags) {
  find_function(process, name, function, cuda_version, flags, nullptr);
  require(*function != nullptr, Status::not_found);
}

/// Only NVIDIA's own runtime and libraries ask for the driver's private tables.
void refuse_export_table(Process& process) {
  process.refuse_program(std::string("the program or one of its libraries ") + static_runtime_advice +
                         ". NVIDIA's own libraries, such as cuBLAS and cuDNN, do not run on Heddle yet");
  throw Failure(Status::not_supported);
}

}  // namespace

HEDDLE_CALL(cuInit, initialize)
HEDDLE_CALL(cuCtxPushCurrent_v2, push_context)
HEDDLE_CALL(cuCtxPopCurrent_v2, pop_context)
HEDDLE_CALL(cuCtxSetCurrent, set_current_context)
HEDDLE_CALL(cuCtxGetCurrent, get_current_context)
HEDDLE_CALL(cuCtxGetDevice, get_context_device)
HEDDLE_CALL(cuCtxGetDevice_v2, get_named_context_device)
HEDDLE_CALL(cudaDeviceSynchronize, synchronize_context)
HEDDLE_CALL(cudaThreadSynchronize, synchronize_context)
HEDDLE_CALL(cuCtxSynchronize, synchronize_context)
HEDDLE_CALL(cuCtxSynchronize_v2, synchronize_named_context)
HEDDLE_CALL(cuDevicePrimaryCtxReset_v2, reset_primary_context)
HEDDLE_CALL(cuCtxCreate_v2, create_context)
HEDDLE_CALL(cuCtxCreate_v3, create_context_v3)
HEDDLE_CALL(cuCtxCreate_v4, create_context_v4)
HEDDLE_CALL(cuCtxDestroy_v2, destroy_context)
HEDDLE_CALL(cuDevicePrimaryCtxRetain, retain_primary_context)
HEDDLE_CALL(cuDevicePrimaryCtxRelease_v2, release_primary_context)
HEDDLE_CALL(cuDevicePrimaryCtxSetFlags_v2, set_primary_flags)
HEDDLE_CALL(cuDevicePrimaryCtxGetState, get_primary_state)
HEDDLE_CALL(cuGetProcAddress, find_function_v1)
HEDDLE_CALL(cuGetProcAddress_v2, find_function)
HEDDLE_CALL(cuGetExportTable, refuse_export_table)

}  // namespace heddle::cuda
