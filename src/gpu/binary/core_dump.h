// What a GPU core dump says of the exception that caused it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace igt {

struct DumpedException {
  enum Cause { kBadAddress, kSharedOutside, kMisaligned, kAssert, kOther };
  Cause cause = kOther;
  std::string kernel;                  // its symbol
  std::string_view image;              // its cubin, in the dump
  std::optional<uint64_t> offset;      // of the instruction, from the kernel's start
  std::vector<uint64_t> call_offsets;  // of the calls that led there, the last first
  std::string_view code;               // the kernel's instructions
  std::string_view parameters;         // empty where the kernel had ended
  uint32_t parameters_offset = 0;      // in the constant bank
  std::optional<std::array<uint32_t, 3>> block, thread;
};

// Nothing where the dump has no exception. Throws where it is damaged.
std::optional<DumpedException> exception_in(std::string_view bytes);

}  // namespace igt
