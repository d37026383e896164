// Faults of the host's own calls, and leaks.
#include <vector>

#include "mem_cases.h"

CASE(free_twice) {
  int* data = allocate(1000);
  check(cudaFree(data));
  show(cudaFree(data));
}

CASE(free_inside) {
  int* data = allocate(1000);
  show(cudaFree(data + 4));
  check(cudaFree(data));
}

CASE(free_host_memory) {
  std::vector<int> host(1000);
  show(cudaFree(host.data()));
}

CASE(upload_too_much) {
  int* data = allocate(1000);
  const std::vector<int> host(1001);
  show(cudaMemcpy(data, host.data(), 4004, cudaMemcpyHostToDevice));
  check(cudaFree(data));
}

CASE(download_too_far) {
  int* data = allocate(1000);
  std::vector<int> host(1000);
  show(cudaMemcpyAsync(host.data(), data + 2, 4000, cudaMemcpyDefault));
  check(cudaFree(data));
}

CASE(memset_too_much) {
  int* data = allocate(1000);
  show(cudaMemset(data, 0, 4001));
  check(cudaFree(data));
}

CASE(rows_too_many) {
  int* data = allocate(1000);
  const std::vector<int> host(1100);
  show(cudaMemcpy2D(data, 400, host.data(), 400, 400, 11, cudaMemcpyHostToDevice));
  check(cudaFree(data));
}

CASE(upload_to_freed) {
  int* data = allocate(1000);
  check(cudaFree(data));
  const int value = 0;
  show(cudaMemcpy(data + 2, &value, sizeof value, cudaMemcpyHostToDevice));
}

CASE(array_too_wide) {
  cudaArray_t array = square_array(16);
  const std::vector<int> host(17 * 16);
  show(cudaMemcpy2DToArray(array, 0, 0, host.data(), 68, 68, 16, cudaMemcpyHostToDevice));
  check(cudaFreeArray(array));
}

CASE(texture_too_long) {
  int* data = allocate(1000);
  cudaTextureObject_t texture = 0;
  if (make_texture(&texture, data, 1010) == cudaSuccess) cudaDestroyTextureObject(texture);
  cudaGetLastError();
  check(cudaFree(data));
}

CASE(leak_each_kind) {
  void* data = nullptr;
  size_t pitch = 0;
  check(cudaMalloc(&data, 1001));
  check(cudaMallocManaged(&data, 1002));
  check(cudaMallocAsync(&data, 1003, nullptr));
  check(cudaMallocHost(&data, 1004));
  check(cudaMallocPitch(&data, &pitch, 512, 3));
  square_array(32);
  const Mapping mapping;
}

CASE(leak_into_reset) {
  allocate(500);
  check(cudaDeviceReset());
}

CASE(ask_too_much) {
  int* held = allocate(1000);
  void* data = nullptr;
  show(cudaMalloc(&data, size_t{1} << 42));
  check(cudaFree(held));
}
