// Turns the members of one file into kernels, a few at a time.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "gpu/kernels/binary.h"

namespace igt {

// Demangles each symbol once. Any thread may call it.
class KernelNames {
 public:
  // Throws once there are too many kernels, or their names are too long.
  std::shared_ptr<const KernelName> name_of(std::string_view symbol);

 private:
  std::mutex lock_;
  std::unordered_map<std::string_view, std::shared_ptr<const KernelName>> names_;
  size_t kernels_ = 0, name_bytes_ = 0;
};

struct BinaryFile {
  std::string path;
  std::string_view bytes;
  std::function<void(size_t)> passed;  // told of the bytes that are no longer needed
};

// Adds to `binary`.
FileKind read_members(const BinaryFile& file, KernelNames& names, Binary& binary);

void add_fault(Binary& binary, BinaryFault fault);

}  // namespace igt
