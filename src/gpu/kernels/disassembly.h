// Listings of machine code, from NVIDIA's nvdisasm.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/kernels/kernel.h"

namespace igt {

struct Listing {
  std::vector<std::string> lines;       // instructions, with their offsets, and labels
  std::map<std::string, uint32_t> mix;  // by opcode, without modifiers
};

// On PATH, or in a toolkit's usual places.
std::optional<std::string> find_nvdisasm();

// By symbol, from what 'nvdisasm -c' prints.
std::map<std::string, Listing> parse_listings(std::string_view text);

// The same, for kernels of one cubin. Throws where nvdisasm fails.
std::map<std::string, Listing> disassemble(const std::string& nvdisasm,
                                           const std::vector<const Kernel*>& kernels);

}  // namespace igt
