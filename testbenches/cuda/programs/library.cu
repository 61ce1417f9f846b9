// printf, malloc and assert in kernels. library.txt is what an H100 prints.
#include <cassert>

#include "check.cuh"

__global__ void print_all(const char* unterminated_format) {
  char local[] = "on the stack";
  const int taken = printf("%d %f %lld\n", -42, 3.14159265358979, -1234567890123456789LL);
  printf("%d arguments; %u %x %#X %o %c%c 100%%\n", taken, 4000000000U, 255, 255, 8, 'o', 'k');
  printf("[%5d] [%-5d] [%05d] [%+d] [%hd] [%lu] [%llx]\n", 1, 2, 3, 4, short{-5}, 1UL << 40, ~0ULL);
  printf("%.2f %10.3e %g %G %a %f %f\n", 2.5F, 12345.678, 1e-5, 1e20, 1.0, 1.0 / 0.0, -0.0);
  printf("%s, %s, [%8s] [%-8s] [%.3s] %p %p\n", "constant", local, "a", "b", "abcdef", (void*)0x1234, nullptr);
  printf("%c %lf %d %Lf|\n", 'x', 0.5, 7, 0.25);
  printf("[%*d]\n", 4, 7);
  printf(unterminated_format);
}

__global__ void print_lanes() {
  if (threadIdx.x % 8 == 1) printf("lane %d\n", threadIdx.x);
}

__global__ void fill_blocks(int** blocks) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  blocks[id] = static_cast<int*>(malloc((id % 20 + 1) * sizeof(int)));
  for (int i = 0; i <= id % 20; ++i) blocks[id][i] = id;
}

__global__ void check_and_free_blocks(int** blocks, int* intact) {
  const int id = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  bool same = reinterpret_cast<std::size_t>(blocks[id]) % 16 == 0;
  for (int i = 0; i <= id % 20; ++i) same &= blocks[id][i] == id;
  atomicAdd(intact, same);
  free(blocks[id]);
}

__global__ void reuse_the_heap(int* successes, void** seen) {
  *seen = malloc(std::size_t{1} << 30);
  *successes = *seen == nullptr;
  for (int i = 0; i < 100; ++i) {
    *seen = malloc(1 << 20);
    *successes += *seen != nullptr;
    free(*seen);
  }
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }

int main() {
  std::printf("before\n");
  print_all<<<1, 1>>>(on_device<char>({'e', 'n', 'd', '\n', '\0'}));
  print_lanes<<<1, 32>>>();
  OK(cudaDeviceSynchronize());
  std::printf("after\n");

  int** blocks = zeros<int*>(512);
  int* count = zeros<int>(1);
  for (int round = 0; round < 2; ++round) {
    fill_blocks<<<4, 128>>>(blocks);
    check_and_free_blocks<<<4, 128>>>(blocks, count);
  }
  CHECK_EQUAL(value_at(count), 1024);
  reuse_the_heap<<<1, 1>>>(count, zeros<void*>(1));
  CHECK_EQUAL(value_at(count), 101);

  insist<<<1, 4>>>(4);
  OK(cudaDeviceSynchronize());
  insist<<<1, 4>>>(3);
  CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
  return failures;
}
