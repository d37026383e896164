// A libcuda.so.1 that only keeps books, so that igt mem's hooks can be tested with no GPU. It has
// 64 MiB, hands out the lowest free address, and runs and copies nothing.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>

namespace {

constexpr CUdeviceptr kStart = 0x7000'0000'0000;
constexpr size_t kCapacity = 64 << 20;

std::map<CUdeviceptr, size_t>& books() {
  static std::map<CUdeviceptr, size_t> sizes;
  return sizes;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* tool = path != nullptr ? dlopen(path, RTLD_LAZY) : nullptr;
  if (tool != nullptr) reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* name, void** found, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*status*/) {
  *found = std::strcmp(name, "cuMemAlloc") == 0 ? reinterpret_cast<void*>(cuMemAlloc) : nullptr;
  return CUDA_SUCCESS;
}

// The handle is the text that was loaded.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = static_cast<CUmodule>(const_cast<void*>(image));
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  const char* result = std::getenv("STAND_IN_WAIT_RESULT");
  return result != nullptr ? static_cast<CUresult>(std::strtol(result, nullptr, 10)) : CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* out, size_t bytes) {
  CUdeviceptr next = kStart;
  for (const auto& [address, size] : books()) {
    if (address - next >= bytes) break;
    next = (address + size + 511) / 512 * 512;
  }
  if (bytes > kStart + kCapacity - next) return CUDA_ERROR_OUT_OF_MEMORY;
  books()[*out = next] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  return books().erase(address) > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetInfo(size_t* unused, size_t* total) {
  *unused = *total = kCapacity;
  for (const auto& entry : books()) *unused -= entry.second;
  return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  for (const auto& entry : books()) {
    *base = entry.first;
    *bytes = entry.second;
    if (address - *base < *bytes) return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char /*value*/, size_t count) {
  CUdeviceptr base = 0;
  size_t bytes = 0;
  const bool fits =
      cuMemGetAddressRange(&base, &bytes, to) == CUDA_SUCCESS && to + count <= base + bytes;
  return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* /*from*/, size_t bytes) {
  return cuMemsetD8(to, 0, bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
