// Each block sums its share of the values, by a tree in dynamic shared memory: one int for each thread. The block's
// size must be a power of two.
extern "C" __global__ void reduce(const int* values, int* sums, int n) {
  extern __shared__ int partial[];

  int sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += values[i];
  partial[threadIdx.x] = sum;
  __syncthreads();

  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
