// solver STEPS: relaxes a heated plate, and sums its change after every ninth step. That is ten launches in nine steps.
#include <algorithm>
#include <string>
#include <utility>

#include "../cuda/programs/check.cuh"

constexpr int side = 384;

__global__ void relax(const int* from, int* to) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  const int at = y * side + x;
  to[at] = (from[at - side] + from[at - 1] + from[at + 1] + from[at + side]) / 4;
}

__global__ void sum_change(const int* before, const int* after, unsigned* total) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (before[at] != after[at]) atomicAdd(total, abs(after[at] - before[at]));
}

int main(int /*argc*/, char** argv) {
  std::vector<int> plate(side * side);
  std::fill_n(plate.begin(), side, 1 << 16);
  int* from = on_device(plate);
  int* to = on_device(plate);
  unsigned* change = zeros<unsigned>(1);
  for (int step = 1; step <= std::stoi(argv[1]); ++step) {
    relax<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(from, to);
    if (step % 9 == 0) sum_change<<<side * side / 256, 256>>>(from, to, change);
    std::swap(from, to);
  }
  std::printf("%u\n", value_at(change));
  return verdict();
}
