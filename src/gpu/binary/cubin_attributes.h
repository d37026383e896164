// What a cubin's header says, and the records in its .nv.info and .nv.compat sections.
// 'cuobjdump -elf' prints their names.
#pragma once

#include <elf.h>

#include "gpu/binary/damage.h"

namespace igt {

// Before CUDA 13.
inline bool has_old_layout(const Elf64_Ehdr& cubin) { return cubin.e_ident[EI_ABIVERSION] < 8; }

// 90 for sm_90.
inline uint32_t sm_of(const Elf64_Ehdr& cubin) {
  return cubin.e_flags >> (has_old_layout(cubin) ? 0 : 8) & 0xFF;
}

enum class CubinAttribute : uint8_t {
  kMaxThreads = 0x05,
  kArchitectureSpecific = 0x09,  // in .nv.compat
  kParameterBank = 0x0A,
  kRequiredBlock = 0x10,
  kFrameSize = 0x11,
  kStackSize = 0x12,
  kParameter = 0x17,
  kParameterBytes = 0x19,
  kRegisterCap = 0x1B,
  kCallStackSize = 0x1E,
  kRegisters = 0x2F,
  kCudaVersion = 0x37,
  kClusterShape = 0x3D,
  kExplicitCluster = 0x3E,
  kMaxClusterBlocks = 0x3F,
  kLargeParameter = 0x45,
  kVirtualResources = 0x4A,
  kBarriers = 0x4C,
  kAnnotations = 0x55,
  kGridCountsClusters = 0x5B
};

struct CubinRecord {
  CubinAttribute attribute;
  uint16_t number;         // the value, where it is that short
  std::string_view words;  // or else this

  uint32_t word(size_t index) const {
    return read_from<uint32_t>(words, index * 4, "an attribute's value");
  }
};

// Each record is a form, a name, and a short value or the length of a longer one.
template <class Visit>
void for_each_record(std::string_view section, Visit visit) {
  struct Head {
    uint8_t form;
    CubinAttribute attribute;
    uint16_t number;
  };
  constexpr uint8_t kHasLength = 4;
  while (!section.empty()) {
    const auto head = read_from<Head>(section, 0, "an attribute");
    const std::string_view words =
        piece_of(section, sizeof head, head.form == kHasLength ? head.number : 0, "an attribute");
    visit(CubinRecord{head.attribute, head.number, words});
    section.remove_prefix(sizeof head + words.size());
  }
}

}  // namespace igt
