// Steps through AMD's machine code, whose instructions differ in length.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace igt {

struct AmdCode {
  uint32_t instructions = 0;
  bool has_barrier = false;
  bool accesses_shared_memory = false;
};

// Nothing for a chip whose encodings igt does not know: it knows gfx8 to gfx120x.
std::optional<AmdCode> survey_amd_code(std::string_view code, std::string_view gfx);

}  // namespace igt
