#pragma once

#include "gpu/binary/elf_image.h"
#include "gpu/kernels/kernel.h"

namespace igt {

// Of version 3 or later, whose metadata is MessagePack. Throws a DamageError.
ParsedKernels kernels_of_amd_code_object(const ElfImage& elf, std::string_view bytes);

}  // namespace igt
