// The runtime API as nvcc's headers call it: memory of each kind, streams, graphs, properties and errors.
#include <atomic>
#include <cstring>
#include <thread>

#include "check.cuh"

__device__ int device_table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int managed_count = 40;

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void add_through(int** table) { **table += 1; }
__global__ void twice(int* value) { *value *= 2; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void trap() { __trap(); }

__global__ void use_variables() {
  device_table[threadIdx.x] *= factor;
  atomicAdd(&managed_count, 1);
}

__global__ void meet(volatile int* mine, volatile int* other) {
  *mine = 1;
  __threadfence_system();
  while (*other == 0) continue;
}

void variables() {
  const int ten = 10;
  int table[2] = {};
  OK(cudaMemcpyToSymbol(factor, &ten, sizeof ten));
  managed_count += 2;
  use_variables<<<1, 4>>>();
  OK(cudaMemcpyFromSymbol(table, device_table, sizeof table, 2 * sizeof(int)));
  CHECK(table[0] == 30 && table[1] == 40);
  CHECK_EQUAL(managed_count, 46);
  CHECK_EQUAL(cudaMemcpyToSymbol(factor, table, sizeof table), cudaErrorInvalidValue);
  CHECK_EQUAL(cudaMemcpyToSymbol(ten, table, sizeof ten), cudaErrorInvalidSymbol);
}

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void shared_memory_kinds() {
  int* managed = nullptr;
  int* pinned = nullptr;
  int* registered = nullptr;
  std::vector<int> own(32, 5);
  OK(cudaMallocManaged(&managed, 32 * sizeof(int)));
  OK(cudaMallocHost(&pinned, sizeof(int)));
  OK(cudaHostRegister(own.data(), 32 * sizeof(int), cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&registered, own.data(), 0));
  *pinned = managed[31] = 5;
  add<<<1, 32>>>(managed, 1);
  add<<<1, 32>>>(registered, 2);
  add_through<<<1, 1>>>(on_device<int*>({pinned}));
  OK(cudaDeviceSynchronize());
  CHECK(managed[31] == 6 && own[31] == 7 && *pinned == 6);
  CHECK(type_of(managed) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  CHECK(type_of(zeros<int>(1)) == cudaMemoryTypeDevice && type_of(&own) == cudaMemoryTypeUnregistered);
  OK(cudaHostUnregister(own.data()));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(managed));
}

void volumes() {
  cudaPitchedPtr volume{};
  OK(cudaMalloc3D(&volume, make_cudaExtent(10, 4, 3)));
  OK(cudaMemset3D(volume, 7, make_cudaExtent(10, 4, 3)));
  OK(cudaMemset2D(static_cast<char*>(volume.ptr) + 5 * volume.pitch + 2, volume.pitch, 9, 1, 2));
  char corner[2][2][2] = {};
  cudaMemcpy3DParms copy{};
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(1, 1, 1);
  copy.dstPtr = make_cudaPitchedPtr(corner, 2, 2, 2);
  copy.extent = make_cudaExtent(2, 2, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  CHECK(std::memcmp(corner, "\7\11\7\11\7\7\7\7", 8) == 0);
}

void streams_overlap_and_keep_order(cudaStream_t a, cudaStream_t b) {
  int* flags = zeros<int>(2);
  meet<<<1, 1, 0, a>>>(flags, flags + 1);
  meet<<<1, 1, 0, b>>>(flags + 1, flags);

  cudaEvent_t added = nullptr;
  OK(cudaEventCreate(&added));
  OK(cudaStreamWaitEvent(b, added));
  add<<<1, 1, 0, a>>>(flags, 2);
  OK(cudaEventRecord(added, a));
  OK(cudaStreamWaitEvent(b, added));
  twice<<<1, 1, 0, b>>>(flags);
  CHECK_EQUAL(value_at(flags), 6);
}

void host_and_kernel_signal_without_calls(cudaStream_t stream) {
  volatile int* flags = nullptr;
  OK(cudaHostAlloc(const_cast<int**>(&flags), 2 * sizeof(int), cudaHostAllocMapped));
  flags[0] = flags[1] = 0;
  std::atomic<bool> called{false};
  meet<<<1, 1, 0, stream>>>(flags, flags + 1);
  OK(cudaLaunchHostFunc(
      stream, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &called));
  while (flags[0] == 0) std::this_thread::yield();
  CHECK(!called);
  flags[1] = 1;
  while (!called) std::this_thread::yield();
}

void graphs(cudaStream_t a, cudaStream_t b) {
  int* values = zeros<int>(2);
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  OK(cudaEventCreate(&event));
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  add<<<1, 2, 0, a>>>(values, 1);
  OK(cudaEventRecord(event, a));
  OK(cudaStreamWaitEvent(b, event));
  twice<<<1, 1, 0, b>>>(values + 1);
  OK(cudaEventRecord(event, b));
  OK(cudaStreamWaitEvent(a, event));
  OK(cudaStreamEndCapture(a, &graph));
  CHECK_EQUAL(value_at(values), 0);
  OK(cudaGraphInstantiate(&instance, graph));
  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(instance, a));
  CHECK(on_host(values, 2) == std::vector<int>({3, 14}));

  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  CHECK_EQUAL(cudaStreamSynchronize(a), cudaErrorStreamCaptureUnsupported);
  CHECK_EQUAL(cudaStreamEndCapture(a, &graph), cudaErrorStreamCaptureInvalidated);
}

void properties_agree_with_attributes() {
  cudaDeviceProp p{};
  OK(cudaGetDeviceProperties(&p, 0));
  const std::pair<cudaDeviceAttr, std::size_t> fields[] = {
      {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
      {cudaDevAttrWarpSize, p.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
      {cudaDevAttrTotalConstantMemory, p.totalConstMem},
      {cudaDevAttrComputeCapabilityMajor, p.major},
      {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
      {cudaDevAttrCanMapHostMemory, p.canMapHostMemory},
      {cudaDevAttrConcurrentKernels, p.concurrentKernels},
      {cudaDevAttrAsyncEngineCount, p.asyncEngineCount},
      {cudaDevAttrUnifiedAddressing, p.unifiedAddressing},
      {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
      {cudaDevAttrL2CacheSize, p.l2CacheSize},
      {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
      {cudaDevAttrManagedMemory, p.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess},
      {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
      {cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor},
      {cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock},
      {cudaDevAttrHostRegisterSupported, p.hostRegisterSupported},
      {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
  };
  for (const auto& [attribute, field] : fields) {
    int value = 0;
    OK(cudaDeviceGetAttribute(&value, attribute, 0));
    CHECK_EQUAL(field, value);
    CHECK(value != 0);
  }

  cudaFuncAttributes function{};
  int blocks = 0;
  OK(cudaFuncGetAttributes(&function, bounded));
  CHECK(function.maxThreadsPerBlock == 64 && function.ptxVersion == 80 && function.maxDynamicSharedSizeBytes == 49152);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  CHECK_EQUAL(blocks, p.maxThreadsPerMultiProcessor / 256);
}

void errors() {
  constexpr cudaError_t bad_shape = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  int* value = zeros<int>(1);
  cudaGetLastError();
  add<<<1, 2048>>>(value, 0);
  CHECK_EQUAL(cudaPeekAtLastError(), bad_shape);
  CHECK_EQUAL(cudaGetLastError(), bad_shape);
  OK(cudaGetLastError());
  add<<<0, 1>>>(value, 0);
  CHECK_EQUAL(cudaGetLastError(), bad_shape);
  bounded<<<1, 128>>>();
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
  add<<<1, 1, 50000>>>(value, 0);
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
  add<<<1, 1, 50000>>>(value, 0);
  OK(cudaGetLastError());
  CHECK_EQUAL(cudaFree(value + 1), cudaErrorInvalidValue);
  CHECK_EQUAL(cudaMalloc(&value, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  CHECK_EQUAL(cudaSetDevice(99), cudaErrorInvalidDevice);
  CHECK_EQUAL(cudaLaunchKernel(reinterpret_cast<void*>(errors), 1, 1, nullptr, 0, nullptr),
              cudaErrorInvalidResourceHandle);
  OK(cudaDeviceSynchronize());

  trap<<<1, 1>>>();
  CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  CHECK_EQUAL(cudaGetLastError(), cudaErrorLaunchFailure);
  OK(cudaGetLastError());
  CHECK_EQUAL(cudaMalloc(&value, 4), cudaErrorLaunchFailure);
}

int main() {
  cudaStream_t a = nullptr;
  cudaStream_t b = nullptr;
  OK(cudaStreamCreate(&a));
  OK(cudaStreamCreate(&b));
  variables();
  shared_memory_kinds();
  volumes();
  streams_overlap_and_keep_order(a, b);
  host_and_kernel_signal_without_calls(a);
  graphs(a, b);
  properties_agree_with_attributes();
  errors();
  return failures;
}
