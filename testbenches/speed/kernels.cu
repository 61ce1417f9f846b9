// kernels NAME: launches one kernel and checks its results. The inputs are small enough for any simulator.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>

#include "../cuda/programs/check.cuh"

constexpr int threads = 256;
constexpr int tile = 16;

__device__ int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

std::vector<float> small_floats(std::size_t count) {
  const std::vector<int> whole = scattered(count, 8);
  return {whole.begin(), whole.end()};
}

__global__ void saxpy(const float* x, float* y, float a, int count) {
  if (const int i = global_thread(); i < count) y[i] = a * x[i] + y[i];
}

void run_saxpy() {
  constexpr int count = 1 << 20;
  const std::vector<float> x = small_floats(count);
  float* y = on_device(x);
  saxpy<<<count / threads, threads>>>(on_device(x), y, 2, count);
  CHECK(std::equal(x.begin(), x.end(), on_host(y, count).begin(), [](float in, float out) { return out == 3 * in; }));
}

__global__ void reduce_shuffle(const int* values, int* total, int count) {
  int sum = 0;
  for (int i = global_thread(); i < count; i += gridDim.x * blockDim.x) sum += values[i];
  for (int distance = 16; distance != 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void run_reduce_shuffle() {
  const std::vector<int> values = scattered(1 << 21, 8);
  int* total = zeros<int>(1);
  reduce_shuffle<<<640, threads>>>(on_device(values), total, values.size());
  CHECK_EQUAL(value_at(total), std::accumulate(values.begin(), values.end(), 0));
}

__global__ void transpose_padded(const float* in, float* out, int side) {
  __shared__ float staged[32][33];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) staged[y][x] = in[(blockIdx.y * 32 + y) * side + blockIdx.x * 32 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(blockIdx.x * 32 + y) * side + blockIdx.y * 32 + x] = staged[x][y];
}

void run_transpose_padded() {
  constexpr int side = 1024;
  const std::vector<float> in = small_floats(side * side);
  float* out = zeros<float>(in.size());
  transpose_padded<<<dim3(side / 32, side / 32), dim3(32, 8)>>>(on_device(in), out, side);
  const std::vector<float> result = on_host(out, in.size());
  for (int i = 0; i < side * side; i += 97) CHECK_EQUAL(result[i], in[i % side * side + i / side]);
}

__global__ void sgemm_tiled(const float* a, const float* b, float* c, int side) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int row = blockIdx.y * tile + threadIdx.y;
  const int column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < side; start += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

void run_sgemm_tiled() {
  constexpr int side = 256;
  const std::vector<float> a = small_floats(side * side);
  float* c = zeros<float>(a.size());
  sgemm_tiled<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(on_device(a), on_device(a), c, side);
  const std::vector<float> result = on_host(c, a.size());
  for (int i = 0; i < side * side; i += 97) {
    float sum = 0;
    for (int k = 0; k < side; ++k) sum += a[i / side * side + k] * a[k * side + i % side];
    CHECK_EQUAL(result[i], sum);
  }
}

/// The normal distribution's integral, by Abramowitz and Stegun, 26.2.17.
__host__ __device__ float normal_below(float x) {
  const float t = 1 / (1 + 0.2316419F * fabsf(x));
  const float series = t * (0.31938153F + t * (-0.35656378F + t * (1.7814779F + t * (-1.821256F + t * 1.3302744F))));
  const float tail = 0.39894228F * expf(-x * x / 2) * series;
  return x > 0 ? 1 - tail : tail;
}

__host__ __device__ float call_price(float years) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  const float strike = 0.8F + years / 10;
  const float spread = volatility * sqrtf(years);
  const float d = (logf(1 / strike) + rate * years) / spread + spread / 2;
  return normal_below(d) - strike * expf(-rate * years) * normal_below(d - spread);
}

__global__ void black_scholes(const float* years, float* prices) {
  prices[global_thread()] = call_price(1 + years[global_thread()]);
}

void run_black_scholes() {
  constexpr int count = 1 << 18;
  const std::vector<float> years = small_floats(count);
  float* prices = zeros<float>(count);
  black_scholes<<<count / threads, threads>>>(on_device(years), prices);
  const std::vector<float> result = on_host(prices, count);
  for (int i = 0; i < count; i += 97) CHECK(std::abs(result[i] - call_price(1 + years[i])) < 1e-4);
}

__host__ __device__ float five_points(const float* centre, int side) {
  return centre[-side] + centre[-1] + centre[1] + centre[side] - 4 * centre[0];
}

__global__ void stencil_2d(const float* in, float* out, int side) {
  const int x = global_thread();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) out[y * side + x] = five_points(in + y * side + x, side);
}

void run_stencil_2d() {
  constexpr int side = 768;
  const std::vector<float> in = small_floats(side * side);
  float* out = zeros<float>(in.size());
  stencil_2d<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(on_device(in), out, side);
  const std::vector<float> result = on_host(out, in.size());
  for (int i = 1; i < side - 1; ++i) CHECK_EQUAL(result[i * side + i], five_points(&in[i * side + i], side));
}

__global__ void histogram_global(const int* values, int* bins) { atomicAdd(&bins[values[global_thread()]], 1); }

void run_histogram_global() {
  constexpr int bin_count = 4096;
  const std::vector<int> values = scattered(1 << 18, bin_count);
  int* bins = zeros<int>(bin_count);
  histogram_global<<<values.size() / threads, threads>>>(on_device(values), bins);
  std::vector<int> expected(bin_count);
  for (const int value : values) ++expected[value];
  CHECK(on_host(bins, bin_count) == expected);
}

__host__ __device__ int escape_time(int pixel, int side) {
  const float real = 3.0F * (pixel % side) / side - 2;
  const float imaginary = 3.0F * (pixel / side) / side - 1.5F;
  float x = 0;
  float y = 0;
  int steps = 0;
  for (; steps < 128 && fmaf(x, x, y * y) < 4; ++steps) {
    const float next_x = fmaf(x, x, fmaf(-y, y, real));
    y = fmaf(2 * x, y, imaginary);
    x = next_x;
  }
  return steps;
}

__global__ void mandelbrot(int* steps, int side) { steps[global_thread()] = escape_time(global_thread(), side); }

void run_mandelbrot() {
  constexpr int side = 256;
  int* steps = zeros<int>(side * side);
  mandelbrot<<<side * side / threads, threads>>>(steps, side);
  const std::vector<int> result = on_host(steps, side * side);
  for (int i = 0; i < side * side; i += 97) CHECK_EQUAL(result[i], escape_time(i, side));
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> kernels{
      {"saxpy", run_saxpy},
      {"reduce_shuffle", run_reduce_shuffle},
      {"transpose_padded", run_transpose_padded},
      {"sgemm_tiled", run_sgemm_tiled},
      {"black_scholes", run_black_scholes},
      {"stencil_2d", run_stencil_2d},
      {"histogram_global", run_histogram_global},
      {"mandelbrot", run_mandelbrot},
  };
  kernels.at(argv[1])();
  return verdict();
}
