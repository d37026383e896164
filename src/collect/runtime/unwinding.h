// The calling thread's native stack, and the libraries that its addresses are in.
#pragma once

#include <link.h>

#include <string>
#include <vector>

#include "base/library.h"
#include "collect/runtime/stack_memo.h"

namespace igt {

struct Module {
  std::string path;
  uint64_t bias = 0, begin = 0, end = 0;  // of the segment
  bool has(uint64_t address) const { return address >= begin && address < end; }
};

// Calls `visit(library, segment)` for the segment that has the address. dladdr would search the
// symbols too, which takes milliseconds in a large library.
template <class Visit>
void visit_segment_at(uint64_t address, Visit visit) {
  find_loaded_object([&](const dl_phdr_info& object) {
    for (int i = 0; i < object.dlpi_phnum; ++i) {
      const auto& segment = object.dlpi_phdr[i];
      const uint64_t begin = object.dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || address - begin >= segment.p_memsz) continue;
      visit(object, segment);
      return true;
    }
    return false;
  });
}

// With no path where the address is in none.
Module module_at(uint64_t address);

struct Unwound {
  std::vector<uint64_t> addresses;  // each inside its instruction, and none of them igt's
  // Where each frame's return address is, igt's own frames' too. Empty where that is not known.
  std::vector<StackMemo::Slot> slots;
};

// Frames before the one at `from` are skipped, unless that is 0.
Unwound unwind(size_t depth, uint64_t from = 0);

}  // namespace igt
