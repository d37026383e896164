// The little that igt reads of NVIDIA's machine code without nvdisasm.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace igt {

class Sass {
 public:
  Sass(std::string_view code, uint32_t sm) : code_(code), is_wide_(sm >= 70) {}

  // With the NOPs that pad the end, as nvdisasm lists them.
  uint32_t instruction_count() const;

  bool accesses_shared_memory() const;

  struct LocalAccess {
    bool writes;
    uint32_t bytes;
  };
  std::optional<LocalAccess> local_access_at(uint32_t offset) const;

 private:
  std::string_view code_;
  bool is_wide_;  // 16 bytes each. Before Volta, 8, with a word of control before each three
};

}  // namespace igt
