// What a binary says of one kernel, for one architecture. What it does not say is empty.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/device/architecture.h"

namespace igt {

using Dims = std::array<uint32_t, 3>;

inline uint64_t volume_of(const Dims& dims) {
  uint64_t volume = uint64_t{dims[0]} * dims[1];
  return __builtin_mul_overflow(volume, dims[2], &volume) || volume > INT64_MAX ? INT64_MAX
                                                                                : volume;
}

enum class CodeFormat : uint8_t { kCubin, kPtx, kAmd };

// Whether a kernel uses shared memory whose size its launch gives. No metadata says so.
enum class DynamicShared : uint8_t { kUnknown, kNo, kLikely, kYes };

struct Parameter {
  uint32_t offset = 0, bytes = 0;
};

struct KernelName {
  std::string symbol, text;
};

struct Module;

struct Kernel {
  // One for each symbol of a Binary, so that equal pointers are the same kernel.
  std::shared_ptr<const KernelName> name;
  std::shared_ptr<const Module> module;
  Target target;
  CodeFormat format = CodeFormat::kCubin;
  uint32_t symbol_index = 0;
  bool is_linked = true;       // or else what it calls is not counted
  bool lacks_callees = false;  // it is not linked, and does call something
  bool has_namesake = false;   // in another file or object
  bool repeats_cubin = false;  // PTX beside machine code for the same architecture

  std::optional<uint32_t> registers, scalar_registers, barriers, instructions;
  std::optional<uint64_t> shared_bytes, local_bytes, stack_bytes;
  std::optional<uint64_t> constant_bytes, module_constant_bytes;
  std::optional<uint32_t> spill_store_bytes, spill_load_bytes;  // NVIDIA
  std::optional<uint32_t> spilled_registers;                    // AMD
  uint32_t reserved_shared_bytes = 0;  // what the file counts beside shared_bytes
  uint32_t virtual_resources = 0;
  bool stack_is_unbounded = false;
  DynamicShared dynamic_shared = DynamicShared::kUnknown;

  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;

  std::optional<uint64_t> bound_threads;
  std::optional<uint32_t> bound_blocks, bound_registers, bound_cluster_blocks;
  std::optional<Dims> required_block, cluster;
  bool needs_cluster = false, grid_counts_clusters = false;

  // The dynamic shared memory that Triton launches it with.
  std::optional<uint32_t> launch_shared_bytes;
};

// A parser's results, by symbol.
using ParsedKernels = std::vector<std::pair<std::string_view, Kernel>>;

constexpr size_t kMostKernelsInModule = 200'000;

}  // namespace igt
