// Every kernel of some files and folders.
#pragma once

#include <string>
#include <vector>

#include "gpu/containers/member.h"
#include "gpu/kernels/kernel.h"

namespace igt {

// A part that could not be read.
struct BinaryFault {
  std::string path, object;
  std::optional<uint64_t> offset;
  std::string cause, fix;

  // With its place.
  std::string message() const;
};

struct Binary {
  std::vector<Kernel> kernels;  // in the order of the files
  std::vector<BinaryFault> faults;
  size_t faults_left_out = 0;
  size_t intermediate_members = 0, unknown_members = 0;
};

// Folders are searched, and their files of other kinds passed over. Throws where a path does not
// exist, or the results would pass a limit.
Binary read_binary(const std::vector<std::string>& paths);

// The same, of a file's content.
Binary read_binary_bytes(const std::string& path, std::string_view bytes);

}  // namespace igt
