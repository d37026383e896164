#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace igt {

struct Mapping {
  uint64_t begin = 0, end = 0, file_offset = 0;
  bool is_code = false, is_private_data = false;
  std::string path;  // ends in " (deleted)" where the file is gone
};

// Empty where the process is gone, or may not be looked at.
std::vector<Mapping> mappings_of(pid_t pid);

}  // namespace igt
