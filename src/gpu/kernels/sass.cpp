#include "gpu/kernels/sass.h"

#include <array>

#include "gpu/binary/damage.h"

namespace igt {
namespace {

enum class Access { kOther, kShared, kLocalLoad, kLocalStore };

Access wide_access(uint64_t word) {
  switch (word & 0x1FF) {
    case 0x183: return Access::kLocalLoad;
    case 0x187: return Access::kLocalStore;
    case 0x184:  // LDS
    case 0x188:  // STS
    case 0x18C:  // ATOMS
    case 0x18D:
    case 0x1AE:                          // LDGSTS
    case 0x03B: return Access::kShared;  // LDSM
    default: return Access::kOther;
  }
}

Access narrow_access(uint64_t word) {
  switch (word >> 48 & 0xFFF8) {
    case 0xEF40: return Access::kLocalLoad;
    case 0xEF50: return Access::kLocalStore;
    case 0xEF48:                                                            // LDS
    case 0xEF58: return Access::kShared;                                    // STS
    default: return word >> 56 == 0xEC ? Access::kShared : Access::kOther;  // ATOMS
  }
}

}  // namespace

uint32_t Sass::instruction_count() const {
  return static_cast<uint32_t>(is_wide_ ? code_.size() / 16 : code_.size() / 32 * 3);
}

bool Sass::accesses_shared_memory() const {
  const size_t step = is_wide_ ? 16 : 8;
  for (size_t at = 0; at + step <= code_.size(); at += step) {
    if (!is_wide_ && at % 32 == 0) continue;
    const auto word = read_from<uint64_t>(code_, at, "an instruction");
    if ((is_wide_ ? wide_access(word) : narrow_access(word)) == Access::kShared) return true;
  }
  return false;
}

std::optional<Sass::LocalAccess> Sass::local_access_at(uint32_t offset) const {
  const auto word = read_from<uint64_t>(code_, offset, "an instruction");
  const Access access = is_wide_ ? wide_access(word) : narrow_access(word);
  if (access != Access::kLocalLoad && access != Access::kLocalStore) return std::nullopt;
  const uint64_t size =
      is_wide_ ? read_from<uint64_t>(code_, offset + 8ULL, "an instruction") >> 9 : word >> 48;
  return LocalAccess{access == Access::kLocalStore,
                     std::array<uint32_t, 8>{1, 1, 2, 2, 4, 8, 16, 16}[size & 7]};
}

}  // namespace igt
