// The part of NVTX's binary interface that a tool sees. NVTX never changes it, and stating it here
// lets a build without CUDA record ranges. tests/programs/nvtx_cases.cpp uses the real headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace igt::nvtx {

enum MessageType : int32_t { kAscii = 1, kWide = 2, kRegistered = 3 };

struct Attributes {
  uint16_t version;
  uint16_t size;
  uint32_t category;
  int32_t color_type;
  uint32_t color;
  int32_t payload_type;
  int32_t reserved;
  uint64_t payload;
  MessageType message_type;
  const void* message;
};

// What push and pop return when no tool counts their depth, as without igt.
constexpr int kDepthNotTracked = -2;

using Function = void (*)();
using GetExportTable = const void* (*)(uint32_t id);
constexpr uint32_t kCallbackTable = 1;

struct Callbacks {
  size_t size;
  int (*get_module_table)(int module, Function*** slots, unsigned* last_slot);
};

constexpr int kCoreModule = 1;
enum CoreSlot : unsigned {
  kMarkEx = 1,
  kMarkA,
  kMarkW,
  kStartEx,
  kStartA,
  kStartW,
  kEnd,
  kPushEx,
  kPushA,
  kPushW,
  kPop
};

constexpr int kDomainModule = 5;
enum DomainSlot : unsigned {
  kDomainMark = 1,
  kDomainStart,
  kDomainEnd,
  kDomainPush,
  kDomainPop,
  kRegisterStringA = 10,
  kRegisterStringW,
  kCreateDomainA,
  kCreateDomainW
};

}  // namespace igt::nvtx
