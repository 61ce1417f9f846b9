// C = A B for row-major matrices. A block of 16 x 16 threads computes a 64 x 64 tile of C, and a thread 4 x 4 of it.
// The sides of C must be multiples of 64, and k a multiple of 16.

constexpr int tile = 64;
constexpr int depth = 16;
constexpr int patch = 4;

extern "C" __global__ void sgemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n,
                                 int k) {
  __shared__ __align__(16) float a_tile[depth][tile + patch];  // transposed; the padding spreads it over the banks
  __shared__ __align__(16) float b_tile[depth][tile];

  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const int a_row = thread / (depth / patch);
  const int a_column = thread % (depth / patch) * patch;
  a += (blockIdx.y * tile + a_row) * k + a_column;
  b += threadIdx.y * n + blockIdx.x * tile + threadIdx.x * patch;

  float sums[patch][patch] = {};
#pragma unroll 1
  for (int start = 0; start < k; start += depth) {
    const float4 from_a = *reinterpret_cast<const float4*>(a + start);
    a_tile[a_column][a_row] = from_a.x;
    a_tile[a_column + 1][a_row] = from_a.y;
    a_tile[a_column + 2][a_row] = from_a.z;
    a_tile[a_column + 3][a_row] = from_a.w;
    *reinterpret_cast<float4*>(&b_tile[threadIdx.y][threadIdx.x * patch]) =
        *reinterpret_cast<const float4*>(b + start * n);
    __syncthreads();

#pragma unroll
    for (int step = 0; step < depth; ++step) {
#pragma unroll
      for (int i = 0; i < patch * patch; ++i) {
        sums[i / patch][i % patch] +=
            a_tile[step][threadIdx.y * patch + i / patch] * b_tile[step][threadIdx.x * patch + i % patch];
      }
    }
    __syncthreads();
  }

  c += (blockIdx.y * tile + threadIdx.y * patch) * n + blockIdx.x * tile + threadIdx.x * patch;
#pragma unroll
  for (int i = 0; i < patch; ++i) {
    *reinterpret_cast<float4*>(c + i * n) = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
  }
}
