#pragma once

#include <memory>

#include "gpu/containers/member.h"

struct ZSTD_DCtx_s;

namespace igt {

// Decompresses members, one at a time, into the same memory.
class Unpacker {
 public:
  // Good until the next call. `file` is what the member's offset counts in.
  std::string_view unpack(const Member& member, std::string_view file);

 private:
  bool fill(Packing packing, std::string_view stored, size_t size);

  std::unique_ptr<char, decltype(&std::free)> buffer_{nullptr, std::free};
  size_t capacity_ = 0;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
};

}  // namespace igt
