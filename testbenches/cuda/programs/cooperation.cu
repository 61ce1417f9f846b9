// Threads that wait for each other: through cooperative groups, fences, flags and locks.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <numeric>

#include "check.cuh"

namespace cg = cooperative_groups;

constexpr int threads = 128;
constexpr int blocks = 60;
const std::vector<int> input = scattered(threads * blocks, 100);
const int total = std::accumulate(input.begin(), input.end(), 0);

__device__ int block_sum(int value) {
  __shared__ int sum;
  const auto block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<16>(block);
  block.sync();
  if (block.thread_rank() == 0) sum = 0;
  block.sync();
  value = cg::reduce(tile, value, cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(&sum, value);
  block.sync();
  return sum;
}

__global__ void sum_in_last_block(const int* values, volatile int* sums, unsigned* finished, int* result) {
  __shared__ bool is_last;
  const int sum = block_sum(values[blockIdx.x * threads + threadIdx.x]);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(finished, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last) *result = block_sum(threadIdx.x < gridDim.x ? sums[threadIdx.x] : 0);
}

/// A tile's state is its sum times 4, plus 1 while that is its own sum and 2 once it includes all before.
__global__ void scan_with_look_back(const int* values, int* states, int* tickets, int* sums_before) {
  using State = cuda::atomic_ref<int, cuda::thread_scope_device>;
  __shared__ int tile;
  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  const int sum = block_sum(values[tile * threads + threadIdx.x]);
  if (threadIdx.x != 0) return;
  State(states[tile]).store(sum * 4 + 1, cuda::memory_order_release);
  int before = 0;
  for (int other = tile - 1, state = 0; other >= 0 && state % 4 != 2; --other) {
    do state = State(states[other]).load(cuda::memory_order_acquire);
    while (state == 0);
    before += state / 4;
  }
  State(states[tile]).store((before + sum) * 4 + 2, cuda::memory_order_release);
  sums_before[tile] = before;
}

__global__ void count_under_lock(int* lock, volatile int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void rotate_across_grid(int* values, int rounds) {
  const auto grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int value = values[(grid.thread_rank() + threads) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = value;
    grid.sync();
  }
}

__global__ void rank_odd_lanes(int* ranks) {
  const auto half = cg::binary_partition(cg::tiled_partition<32>(cg::this_thread_block()), threadIdx.x % 2 != 0);
  ranks[threadIdx.x] = cg::exclusive_scan(half, 1);
}

void synchronises_a_grid() {
  int* values = on_device(input);
  int rounds = 3;
  void* arguments[] = {&values, &rounds};
  OK(cudaLaunchCooperativeKernel(rotate_across_grid, blocks, threads, arguments));
  const auto rotated = on_host(values, input.size());
  for (std::size_t i = 0; i < input.size(); ++i) CHECK_EQUAL(rotated[i], input[(i + 3 * threads) % input.size()]);
  CHECK_EQUAL(cudaLaunchCooperativeKernel(rotate_across_grid, 100000, threads, arguments),
              cudaErrorCooperativeLaunchTooLarge);
}

int main() {
  const int* values = on_device(input);
  int* result = zeros<int>(blocks);
  sum_in_last_block<<<blocks, threads>>>(values, zeros<int>(blocks), zeros<unsigned>(1), result);
  CHECK_EQUAL(value_at(result), total);

  scan_with_look_back<<<blocks, threads>>>(values, zeros<int>(blocks), zeros<int>(1), result);
  for (int tile = 0; tile < blocks; ++tile) {
    CHECK_EQUAL(value_at(result + tile), std::accumulate(input.begin(), input.begin() + tile * threads, 0));
  }

  int* count = zeros<int>(1);
  count_under_lock<<<2, 32>>>(zeros<int>(1), count);
  CHECK_EQUAL(value_at(count), 64);

  rank_odd_lanes<<<1, 32>>>(result);
  for (int lane = 0; lane < 32; ++lane) CHECK_EQUAL(value_at(result + lane), lane / 2);

  synchronises_a_grid();
  return verdict();
}
