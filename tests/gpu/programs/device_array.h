// Global memory that a case owns until it ends.
#pragma once

#include <cstdint>
#include <vector>

#include "mem_cases.h"

// One with a constructor, which does not run. Only nvcc allows that, and the linter is clang.
#ifdef __clang__
#define SHARED_OBJECT
#else
#pragma nv_diag_suppress static_var_with_dynamic_init
#define SHARED_OBJECT __shared__
#endif

template <class Element = int>
class DeviceArray {
 public:
  // Nothing writes it.
  explicit DeviceArray(size_t count) : data_(allocate<Element>(count)), count_(count) {}

  explicit DeviceArray(const std::vector<Element>& values) : DeviceArray(values.size()) {
    check(cudaMemcpy(data_, values.data(), bytes(), cudaMemcpyHostToDevice));
  }

  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  Element* get() const { return data_; }
  size_t bytes() const { return count_ * sizeof(Element); }

  std::vector<Element> first(size_t count) const {
    std::vector<Element> values(count);
    check(cudaMemcpy(values.data(), data_, count * sizeof(Element), cudaMemcpyDeviceToHost));
    return values;
  }

  std::vector<Element> all() const { return first(count_); }

 private:
  Element* data_;
  size_t count_;
};

template <class Element = int>
std::vector<Element> zeros(size_t count) {
  return std::vector<Element>(count);
}

// 1, 2, 3 and so on, so that a racing store changes the value that it replaces.
template <class Element = int>
std::vector<Element> counting(size_t count) {
  std::vector<Element> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<Element>(i + 1);
  return values;
}

// Whole numbers below `limit`, the same in every run.
template <class Element = int>
std::vector<Element> scrambled(size_t count, uint32_t limit = 100) {
  std::vector<Element> values(count);
  uint32_t state = 1;
  for (Element& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<Element>((state >> 8) % limit);
  }
  return values;
}

// Waits for the device first, and ends the program if any work failed.
template <class... Element>
void show_checksum(const DeviceArray<Element>&... arrays) {
  check(cudaGetLastError());
  finish();
  uint64_t sum = 14695981039346656037U;
  const auto add = [&](const auto& values) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
    for (size_t i = 0; i < values.size() * sizeof values[0]; ++i) {
      sum = (sum ^ bytes[i]) * 1099511628211U;
    }
  };
  (add(arrays.all()), ...);
  std::printf("%016llx\n", static_cast<unsigned long long>(sum));
}

// Launches a kernel with an input that counts and a zeroed output, one element a thread in each.
template <class Element>
void run_kernel(void (*kernel)(Element*, Element*), int blocks, int threads, size_t shared = 0) {
  const DeviceArray data(counting<Element>(blocks * threads));
  const DeviceArray out(zeros<Element>(blocks * threads));
  kernel<<<blocks, threads, shared>>>(data.get(), out.get());
  wait_and_free(nullptr);
}

__device__ inline int grid_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
