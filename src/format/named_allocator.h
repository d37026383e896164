// A custom allocator as the user names it: "pool_get(_, size) pool_put(_, pointer)".
#pragma once

#include <optional>
#include <string>

namespace igt {

struct NamedAllocator {
  static constexpr size_t kLimit = 8;
  static constexpr size_t kArgumentLimit = 6;

  struct Function {
    std::string symbol;
    // Places among its arguments. With no `pointer`, an allocating function returns the block.
    std::optional<size_t> size, pointer;
  };
  Function allocate, free;
};

// Throws an Error that shows the form.
NamedAllocator parse_named_allocator(std::string_view text);

}  // namespace igt
