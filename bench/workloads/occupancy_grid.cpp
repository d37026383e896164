// Holds igt's occupancy against NVIDIA's, prints how often they differ, and fails if they ever do.
//
//   occupancy_grid [--quick]   against cuda_occupancy.h, on each architecture that it knows
//   occupancy_grid FATBIN      against the driver, for those kernels on the first GPU
#include <cuda.h>
#include <cuda_occupancy.h>
#include <fmt/core.h>

#include "analysis/kern/fit.h"
#include "analysis/kern/selection.h"
#include "base/strings.h"
#include "gpu/kernels/binary.h"
#include "named_driver.h"

namespace igt {
namespace {

class Score {
 public:
  template <class Describe>
  void expect(uint64_t ours, int64_t theirs, Describe describe) {
    constexpr int kMostPrinted = 20;
    ++cases_;
    if (static_cast<int64_t>(ours) == theirs || ++differing_ > kMostPrinted) return;
    fmt::print(stderr, "{}: igt has {}, NVIDIA {}\n", describe(), ours, theirs);
  }

  int finish(const std::string& on) const {
    fmt::print("{{\"cases\": {}, \"differing\": {}, \"on\": \"{}\"}}\n", cases_, differing_, on);
    return cases_ > 0 && differing_ == 0 ? 0 : 1;
  }

 private:
  int64_t cases_ = 0, differing_ = 0;
};

uint32_t blocks_of(const std::optional<Occupancy>& occupancy) {
  return occupancy ? occupancy->blocks : 0;
}

// Newer headers have this member.
template <class Attributes>
auto set_virtual_resources(Attributes* attributes, int count)
    -> decltype(attributes->virtualResourceCount, true) {
  attributes->virtualResourceCount = count;
  return true;
}
[[maybe_unused]] bool set_virtual_resources(void* /*attributes*/, int /*count*/) { return false; }

class HeaderCheck {
 public:
  HeaderCheck(const Architecture& architecture, Score& score)
      : architecture_(architecture), score_(score) {
    const DeviceLimits& limits = architecture.limits;
    device_.computeMajor = static_cast<int>(architecture.sm / 10);
    device_.computeMinor = static_cast<int>(architecture.sm % 10);
    device_.warpSize = 32;
    device_.numSms = 1;
    device_.maxThreadsPerBlock = kMostBlockThreads;
    device_.maxThreadsPerMultiprocessor = static_cast<int>(limits.warps * 32);
    device_.regsPerBlock = static_cast<int>(architecture.rules.block_registers);
    device_.regsPerMultiprocessor = static_cast<int>(limits.registers);
    device_.sharedMemPerBlock = kSharedBytesWithoutOptIn;
    device_.sharedMemPerBlockOptin = architecture.block_shared_bytes;
    device_.sharedMemPerMultiprocessor = limits.shared_bytes;
    device_.reservedSharedMemPerBlock = limits.reserved_shared_bytes;
  }

  bool knows_architecture() const { return blocks_by_header({32, 32, 0}) > 0; }

  // `step` thins the grid.
  void run(uint32_t step) {
    for (uint64_t threads = 1; threads <= kMostBlockThreads + 1; threads += step) {
      for (uint32_t registers = 0; registers <= 255; ++registers) {
        for (const uint64_t kb : {0, 1, 7, 24, 48, 90}) check({threads, registers, kb << 10, 1});
      }
      for (uint32_t barriers = 0; barriers <= 16; ++barriers) check({threads, 24, 0, barriers});
      if (cudaOccFuncAttributes probe; set_virtual_resources(&probe, 0))
        check({threads, 24, 0, 1, 128});
    }
    for (uint64_t bytes = 0; bytes <= architecture_.limits.shared_bytes + 1024; bytes += step) {
      for (const uint64_t threads : {32, 128, 1024}) check({threads, 24, bytes, 1});
    }
    for (uint64_t bound = 1; bound <= kMostBlockThreads; bound += uint64_t{11} * step) {
      for (uint32_t registers = 0; registers <= 255; ++registers) {
        for (const uint64_t kb : {0, 7, 40}) check_best({bound, registers, kb << 10, 3});
      }
    }
  }

 private:
  static cudaOccFuncAttributes attributes_of(const BlockNeeds& block, uint64_t bound) {
    cudaOccFuncAttributes attributes;
    attributes.maxThreadsPerBlock = static_cast<int>(bound);
    attributes.numRegs = static_cast<int>(block.registers);
    attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    attributes.maxDynamicSharedSizeBytes = block.shared_bytes;
    attributes.numBlockBarriers = static_cast<int>(block.barriers);
    set_virtual_resources(&attributes, static_cast<int>(block.virtual_resources));
    return attributes;
  }

  int blocks_by_header(const BlockNeeds& block) const {
    const cudaOccFuncAttributes attributes = attributes_of(block, kMostBlockThreads);
    cudaOccResult result{};
    const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(
        &result, &device_, &attributes, &state_, static_cast<int>(block.threads),
        block.shared_bytes);
    return status == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
  }

  std::string describe(const char* what, const BlockNeeds& block) const {
    return fmt::format("{} on sm_{}, with {} threads, {} registers, {} bytes and {} barriers", what,
                       architecture_.sm, block.threads, block.registers, block.shared_bytes,
                       block.barriers);
  }

  void check(const BlockNeeds& block) {
    score_.expect(blocks_of(occupancy_on(architecture_, block)), blocks_by_header(block),
                  [&] { return describe("blocks", block); });
  }

  void check_best(const BlockNeeds& block) {
    const cudaOccFuncAttributes attributes = attributes_of(block, block.threads);
    int grid = 0, best = -1;
    cudaOccMaxPotentialOccupancyBlockSize(&grid, &best, &device_, &attributes, &state_, nullptr,
                                          block.shared_bytes);
    score_.expect(best_block(architecture_, block), best,
                  [&] { return describe("the best block", block); });
  }

  const Architecture& architecture_;
  Score& score_;
  cudaOccDeviceProp device_;
  cudaOccDeviceState state_;
};

int against_header(uint32_t step) {
  Score score;
  std::vector<std::string> known;
  for (const Architecture& architecture : architectures()) {
    HeaderCheck check(architecture, score);
    // An older header does not know the newest.
    if (architecture.sm >= 100 && !check.knows_architecture()) continue;
    known.push_back(std::to_string(architecture.sm));
    check.run(step);
  }
  return score.finish("sm_" + join(known, ", "));
}

void check_table(const Driver& driver, const Architecture& ours, Score& score) {
  const std::initializer_list<std::pair<uint32_t, CUdevice_attribute>> limits{
      {ours.limits.warps * 32, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {ours.limits.blocks, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
      {ours.limits.registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
      {ours.limits.shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {ours.limits.reserved_shared_bytes, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
      {ours.rules.block_registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
      {ours.block_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}};
  for (const auto& limit : limits) {
    score.expect(limit.first, driver.ask("cuDeviceGetAttribute", limit.second, 0), [&] {
      return fmt::format("device attribute {}", static_cast<int>(limit.second));
    });
  }
}

void check_kernel(const Driver& driver, CUmodule module, const Kernel& kernel,
                  const Architecture& architecture, Score& score) {
  const std::string& symbol = kernel.name->symbol;
  const Target device{architecture.sm, 0, {}};
  CUfunction function = nullptr;
  driver.call("cuModuleGetFunction", &function, module, symbol.c_str());
  const auto expect_attribute = [&](uint64_t ours, CUfunction_attribute attribute) {
    score.expect(ours, driver.ask("cuFuncGetAttribute", attribute, function), [&] {
      return fmt::format("attribute {} of {}", static_cast<int>(attribute), symbol);
    });
  };
  Fitter fitter;
  const uint32_t max_threads = fitter.fit(kernel, device, {}).max_threads.value_or(0);
  expect_attribute(kernel.registers.value_or(0), CU_FUNC_ATTRIBUTE_NUM_REGS);
  expect_attribute(kernel.shared_bytes.value_or(0), CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  expect_attribute(max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (kernel.stack_bytes) expect_attribute(*kernel.stack_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  if (kernel.needs_cluster) return;  // the driver counts clusters for those

  const uint64_t most_bytes = architecture.block_shared_bytes - kernel.shared_bytes.value_or(0);
  driver.call("cuFuncSetAttribute", function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              static_cast<int>(most_bytes));
  for (uint32_t threads = 1; threads <= max_threads; ++threads) {
    for (uint64_t bytes = 0; bytes <= most_bytes; bytes += bytes / 3 + 700 + threads) {
      Launch launch;
      launch.block = Dims{threads, 1, 1};
      launch.dynamic_shared_bytes = bytes;
      score.expect(
          blocks_of(fitter.fit(kernel, device, launch).occupancy),
          driver.ask("cuOccupancyMaxActiveBlocksPerMultiprocessor", function,
                     static_cast<int>(threads), size_t{bytes}),
          [&] { return fmt::format("{} with {} threads and {} bytes", symbol, threads, bytes); });
    }
  }
}

int against_driver(const std::string& path) {
  const Driver driver;
  CUmodule module = nullptr;
  driver.call("cuModuleLoad", &module, path.c_str());
  const Target device{
      static_cast<uint32_t>(
          10 * driver.ask("cuDeviceGetAttribute", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) +
          driver.ask("cuDeviceGetAttribute", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0)),
      0,
      {}};
  const Architecture* architecture = find_architecture(device.sm);
  if (architecture == nullptr) throw Error("igt does not know " + device.name());

  Score score;
  check_table(driver, *architecture, score);
  const Binary binary = read_binary({path});
  for (const Builds& builds : select_kernels(binary.kernels, std::nullopt, {})) {
    const Builds code = place(builds, {device}).front().code;
    if (code.empty() || code[0]->format != CodeFormat::kCubin)
      throw Error("there is no machine code for " + device.name());
    check_kernel(driver, module, *code[0], *architecture, score);
  }
  return score.finish(device.name());
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  const std::string word = count > 1 ? words[1] : "";
  try {
    return word.empty() || word == "--quick" ? igt::against_header(word.empty() ? 1 : 31)
                                             : igt::against_driver(word);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "occupancy_grid: %s\n", error.what());
    return 2;
  }
}
