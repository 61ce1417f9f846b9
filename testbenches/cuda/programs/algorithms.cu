// Thrust and CUB against the standard library.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>

#include "check.cuh"

constexpr int count = 30000;
const std::vector<int> input = scattered(count, 1000);

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

std::vector<int> contents(const thrust::device_vector<int>& values) {
  return on_host(thrust::raw_pointer_cast(values.data()), values.size());
}

void sorts() {
  thrust::device_vector<int> values = input;
  std::vector<int> expected = input;
  thrust::sort(values.begin(), values.end());
  std::sort(expected.begin(), expected.end());
  CHECK(contents(values) == expected);

  thrust::stable_sort(values.begin(), values.end(), ByLastDigit{});
  std::stable_sort(expected.begin(), expected.end(), ByLastDigit{});
  CHECK(contents(values) == expected);
}

void scans_and_reduces() {
  thrust::device_vector<int> values = input;
  CHECK_EQUAL(thrust::reduce(values.begin(), values.end()), std::accumulate(input.begin(), input.end(), 0));

  std::vector<int> expected(count);
  std::partial_sum(input.begin(), input.end(), expected.begin());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  CHECK(contents(values) == expected);
}

/// CUB is called once for the size of its scratch memory, and once to work.
template <class Call>
void with_scratch(const Call& call) {
  std::size_t bytes = 0;
  OK(call(nullptr, bytes));
  OK(call(zeros<char>(bytes), bytes));
}

void counts_a_histogram() {
  constexpr int bins = 50;
  const int* values = on_device(input);
  int* histogram = zeros<int>(bins);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, values, histogram, bins + 1, 0, 1000, count);
  });
  std::vector<int> expected(bins);
  for (const int value : input) ++expected[value / 20];
  CHECK(on_host(histogram, bins) == expected);
}

void selects() {
  const int* values = on_device(input);
  int* chosen = zeros<int>(count);
  int* chosen_count = zeros<int>(1);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, values, chosen, chosen_count, count, IsOdd{});
  });
  std::vector<int> expected;
  std::copy_if(input.begin(), input.end(), std::back_inserter(expected), IsOdd{});
  CHECK(on_host(chosen, value_at(chosen_count)) == expected);
}

int main() {
  sorts();
  scans_and_reduces();
  counts_a_histogram();
  selects();
  return verdict();
}
