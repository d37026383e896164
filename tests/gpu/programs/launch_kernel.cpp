// Makes one launch, and prints the step that failed with the driver's error, or "ran".
//
//   launch_kernel FILE SYMBOL POINTERS GRID BLOCK CLUSTER DYNAMIC_BYTES OPT_IN
//
// The kernel's first POINTERS arguments point to zeros, and the rest are zeros. Shapes are like
// 8,1,1, and a cluster may be "-". OPT_IN is 0 or 1.
#include <array>
#include <vector>

#include "base/strings.h"
#include "named_driver.h"

namespace igt {
namespace {

std::array<unsigned, 3> dims_in(const std::string& text) {
  std::array<unsigned, 3> dims{1, 1, 1};
  const auto parts = split(text, ',');
  for (size_t i = 0; i < parts.size(); ++i)
    dims.at(i) = static_cast<unsigned>(std::stoul(parts[i]));
  return dims;
}

void launch(const std::vector<std::string>& words) {
  const Driver driver;
  const auto step = [&](const char* name, auto... arguments) {
    const CUresult result = driver.attempt(name, arguments...);
    if (result == CUDA_SUCCESS) return true;
    const char* error = "";
    driver.call("cuGetErrorName", result, &error);
    fmt::print("{} {}\n", name, error);
    return false;
  };
  constexpr size_t kBufferBytes = 16 << 20;
  CUdeviceptr buffer = 0;
  driver.call("cuMemAlloc_v2", &buffer, kBufferBytes);
  driver.call("cuMemsetD8_v2", buffer, uint8_t{0}, kBufferBytes);
  std::array<uint64_t, 1024> zeros{};
  std::array<void*, 8> arguments{};
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments.at(i) = i < std::stoul(words.at(2)) ? static_cast<void*>(&buffer) : zeros.data();

  const auto grid = dims_in(words.at(3)), block = dims_in(words.at(4));
  const int bytes = std::stoi(words.at(6));
  CUlaunchAttribute cluster{};
  CUlaunchConfig config{
      grid[0], grid[1],  grid[2], block[0], block[1], block[2], static_cast<unsigned>(bytes),
      nullptr, &cluster, 0};
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  if (!step("cuModuleLoad", &module, words.at(0).c_str()) ||
      !step("cuModuleGetFunction", &function, module, words.at(1).c_str()))
    return;
  if (words.at(5) != "-") {
    const auto [x, y, z] = dims_in(words.at(5));
    cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    cluster.value.clusterDim = {x, y, z};
    config.numAttrs = 1;
    driver.call("cuFuncSetAttribute", function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                1);
  }
  if (words.at(7) == "1" &&
      !step("cuFuncSetAttribute", function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes))
    return;
  if (step("cuLaunchKernelEx", &config, function, arguments.data(), static_cast<void**>(nullptr)) &&
      step("cuCtxSynchronize"))
    fmt::print("ran\n");
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  try {
    igt::launch({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "launch_kernel: %s\n", error.what());
    return 2;
  }
}
