// Counts the bytes of each value. A block of 256 threads counts in shared memory, and then adds to the global bins.
extern "C" __global__ void histogram(const uchar4* bytes, unsigned* bins, int words) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();

  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < words; i += gridDim.x * blockDim.x) {
    const uchar4 word = bytes[i];
    atomicAdd(&counts[word.x], 1);
    atomicAdd(&counts[word.y], 1);
    atomicAdd(&counts[word.z], 1);
    atomicAdd(&counts[word.w], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
