#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

// These programs check their own results, and pass on a real GPU too.

inline int failures = 0;

#define CHECK_EQUAL(actual, expected)                                                                  \
  do {                                                                                                 \
    const auto got = static_cast<long long>(actual);                                                   \
    const auto wanted = static_cast<long long>(expected);                                              \
    if (got != wanted && ++failures < 40) {                                                            \
      std::fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", __FILE__, __LINE__, #actual, got, wanted); \
    }                                                                                                  \
  } while (false)

#define CHECK(condition) CHECK_EQUAL(bool(condition), true)
#define OK(call) CHECK_EQUAL(call, cudaSuccess)

template <class T>
T* on_device(const std::vector<T>& values) {
  T* pointer = nullptr;
  OK(cudaMalloc(&pointer, values.size() * sizeof(T)));
  OK(cudaMemcpy(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return pointer;
}

template <class T>
T* zeros(std::size_t count) {
  return on_device(std::vector<T>(count));
}

template <class T>
std::vector<T> on_host(const T* pointer, std::size_t count) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class T>
T value_at(const T* pointer) {
  return on_host(pointer, 1)[0];
}

inline std::vector<int> scattered(std::size_t count, unsigned limit) {
  std::vector<int> values(count);
  unsigned state = 1;
  for (int& value : values) value = int((state = state * 1664525 + 1013904223) / 256 % limit);
  return values;
}

inline int verdict() {
  OK(cudaDeviceSynchronize());
  return failures == 0 ? 0 : 1;
}
