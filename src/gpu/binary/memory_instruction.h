// Reads a load or a store in NVIDIA's machine code, from Volta on. A core dump names the
// instruction that faulted and not its address, and a load has often overwritten that by then.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

namespace igt {

struct MemoryInstruction {
  bool writes = false;
  uint32_t bytes = 0;  // 0 where that is not known
  // The places in constant bank 0, rounded down to 8 bytes, that its address is computed from. The
  // kernel's parameters are there. Branches are not followed, so this is a strong hint and no
  // proof.
  std::set<uint32_t> address_from;
};

// Nothing where the instruction at `offset` is not an access to global memory.
std::optional<MemoryInstruction> memory_instruction_at(std::string_view code, uint64_t offset);

// The offsets of the instructions that __trap() becomes.
std::vector<uint64_t> traps_in(std::string_view code);

}  // namespace igt
