// driver_mem_cases CASE... calls CUDA's driver, and prints each result that igt must not change.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <thread>
#include <vector>

#include "named_cases.h"

namespace {

void show(CUresult result) { std::printf("%d\n", result); }

CUdeviceptr allocate(size_t bytes, decltype(&cuMemAlloc) function = cuMemAlloc) {
  CUdeviceptr address = 0;
  show(function(&address, bytes));
  return address;
}

template <class Function>
Function* look_up(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), symbol));
}

// Puts the file "dump" where the driver would write its own.
void write_dump() {
  const char* pattern = std::getenv("CUDA_COREDUMP_FILE");
  if (pattern == nullptr) return;
  std::filesystem::copy_file(
      "dump", std::filesystem::path(pattern).replace_filename(std::to_string(getpid())));
}

}  // namespace

CASE(free_twice) {
  const CUdeviceptr data = allocate(1000);
  show(cuMemFree(data));
  show(cuMemFree(data));
}

CASE(free_inside) {
  const CUdeviceptr data = allocate(1000);
  show(cuMemFree(data + 16));
  show(cuMemFree(data));
}

CASE(free_stray) { show(cuMemFree(0x1234'5000)); }

CASE(upload_too_much) {
  const CUdeviceptr data = allocate(1000);
  const std::vector<char> from(1001);
  show(cuMemcpyHtoD(data, from.data(), 1000));
  show(cuMemcpyHtoD(data, from.data(), 1001));
  show(cuMemFree(data));
}

CASE(fill_freed) {
  const CUdeviceptr data = allocate(1000);
  show(cuMemFree(data));
  show(cuMemsetD8(data + 8, 0, 16));
}

CASE(leak_by_dlsym) { allocate(1000, look_up<decltype(cuMemAlloc)>("cuMemAlloc_v2")); }

CASE(leak_by_proc_address) {
  void* function = nullptr;
  look_up<decltype(cuGetProcAddress)>("cuGetProcAddress_v2")("cuMemAlloc", &function, 12000, 0,
                                                             nullptr);
  allocate(2000, reinterpret_cast<decltype(&cuMemAlloc)>(function));
}

CASE(run_out) {
  const CUdeviceptr held = allocate(40 << 20);
  allocate(30 << 20);
  show(cuMemFree(held));
}

CASE(wait_twice) {
  show(cuCtxSynchronize());
  show(cuCtxSynchronize());
}

CASE(dump_before_waiting) {
  write_dump();
  wait_twice();
}

CASE(dump_while_waiting) {
  std::thread driver([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    write_dump();
  });
  wait_twice();
  driver.join();
}

CASE(correct_ranges) {
  const CUdeviceptr data = allocate(1000);
  CUdeviceptr base = 0;
  size_t bytes = 0;
  show(cuMemGetAddressRange(&base, &bytes, data + 999));
  std::printf("%d %zu\n", base == data, bytes);
  show(cuMemGetAddressRange(&base, &bytes, data + 1000));
  show(cuMemFree(data));
  show(cuMemGetAddressRange(&base, &bytes, data));
}

// It needs what is in quarantine, and leaves no room for a red zone.
CASE(correct_use_of_all) {
  size_t unused = 0, total = 0;
  show(cuMemFree(allocate(1000)));
  show(cuMemFree(allocate(64 << 20)));
  show(cuMemGetInfo(&unused, &total));
  std::printf("%zu of %zu\n", unused, total);
}

// What comes next depends on who asks, so igt's dlsym must not be the one.
CASE(correct_next_symbol) {
  std::printf("%d\n", dlsym(RTLD_NEXT, "execve") == dlsym(RTLD_DEFAULT, "execve"));
}

int main(int count, char** words) {
  cuInit(0);
  return run_cases(count, words);
}
