#pragma once

#include "gpu/binary/elf_image.h"
#include "gpu/kernels/kernel.h"

namespace igt {

// Of the ELF ABI before CUDA 13, and of the one since. Throws a DamageError.
ParsedKernels kernels_of_cubin(const ElfImage& elf, size_t size);

}  // namespace igt
