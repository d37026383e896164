// NVIDIA's architectures, and which compiled code runs on which device.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/device/occupancy.h"

namespace igt {

constexpr uint32_t kMostBlockThreads = 1024;
constexpr uint32_t kSharedBytesWithoutOptIn = 48 << 10;

struct Architecture {
  uint32_t sm;  // 90 for compute capability 9.0
  DeviceLimits limits;
  AllocationRules rules;
  uint32_t block_shared_bytes;  // the most that a block can have, with the opt-in
  bool is_jetson;
  std::string_view products;  // in lower case, apart by spaces; a dash joins the words of one
};

const std::vector<Architecture>& architectures();
const Architecture* find_architecture(uint32_t sm);

// What code was compiled for, or what a device is.
struct Target {
  uint32_t sm = 0;  // 0 for AMD
  char suffix = 0;  // 'a': for that chip alone; 'f': for its family
  std::string gfx;  // AMD's name, with any features, as in gfx90a:xnack-

  std::string name() const;
  bool operator==(const Target& other) const;
  bool operator<(const Target& other) const;
};

// From sm_90a, compute_90, 90, 9.0, gfx90a, or a product such as "NVIDIA H100 PCIe" or "orin".
std::optional<Target> parse_target(std::string_view text);

// Whether `target` is `wanted`, or has only a suffix or features more.
bool is_kind_of(const Target& target, const Target& wanted);

bool machine_code_runs_on(const Target& code, const Target& device);
bool ptx_runs_on(const Target& code, const Target& device);

}  // namespace igt
