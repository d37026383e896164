#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace igt {

// A place in the source. What is not known is empty, or 0.
struct SourceFrame {
  std::string function, file;
  uint32_t line = 0;
  std::string library;  // on the host
  uint64_t offset = 0;  // in that library
  bool is_python = false;
};

struct Stack {
  std::string call;  // the function of a GPU API that the frames lead to
  std::vector<SourceFrame> frames;
};

}  // namespace igt
