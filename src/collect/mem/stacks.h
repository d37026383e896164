#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "collect/common/stream.h"
#include "collect/mem/stack_memo.h"
#include "format/mem_messages.h"

namespace igt::mem {

// Gives stacks ids, and sends each the first time. Symbols are igt's job, outside the program.
// An id is 0 where there are too many.
class Stacks {
 public:
  explicit Stacks(RingWriter& ring) : ring_(ring) {}

  // The calling thread's, without igt's own frames.
  uint32_t here();

  // In a signal handler: of the code that was interrupted at `pc`.
  struct Interrupted {
    uint32_t stack;
    std::string kernel;  // where that is a kernel that PoCL compiled
  };
  Interrupted interrupted_at(uint64_t pc);

  // It allocates nothing, so it is safe wherever the signal came.
  static bool is_in_kernel(uint64_t pc);

  uint32_t code_id(CodeMessage::Kind kind, const std::string& name, uint32_t image = 0);
  uint32_t stack_id(const std::vector<RawFrame>& frames);
  uint32_t send_image(std::string_view cubin);

 private:
  uint32_t id_of_addresses(const uint64_t* addresses, size_t depth);

  RingWriter& ring_;
  std::mutex mutex_;
  StackMemo memo_;
  std::unordered_map<std::string, uint32_t> by_addresses_, by_frames_;
  std::map<std::pair<std::string, uint32_t>, uint32_t> codes_;
  std::atomic<uint32_t> images_ = 0;
};

}  // namespace igt::mem
