#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collect/runtime/stack_memo.h"
#include "format/ring.h"
#include "stacks/python_reader.h"

namespace igt {

class Interpreter;

// Gives stacks ids, and sends each the first time. Symbols are igt's job, outside the program.
// An id is 0 where there are too many, or the ring is full.
class HostStacks {
 public:
  // `whole` stacks have Python's frames too. The others end after a few dozen native ones.
  HostStacks(RingWriter& ring, bool whole);

  // The calling thread's, without igt's own frames. PyTorch's backward pass runs on threads of its
  // own, which get the Python frames of the thread that waits for it. With `with_python`, even a
  // short stack has Python's frames.
  uint32_t here(bool with_python = false);

  // Only Python's frames of it.
  uint32_t python_here();

  // The id of a cubin, in which igt looks up the lines of code on the GPU.
  uint32_t send_image(std::string_view cubin);
  uint32_t code_id(CodeMessage::Kind kind, const std::string& name, uint32_t image = 0);
  uint32_t stack_id(const std::vector<RawFrame>& frames);

  // For a recorder that knows none of the ids.
  void start_again();

 protected:
  RingWriter& ring_;

 private:
  // These need the lock.
  uint32_t add_native(const std::vector<uint64_t>& addresses);
  uint32_t with_places(uint32_t native, const Interpreter* python);
  ProcessMemory read_python();
  uint32_t known_code(CodeMessage::Kind kind, const std::string& name, uint32_t image = 0);
  bool send_codes();
  uint32_t known_stack(const std::vector<RawFrame>& frames);

  const size_t native_depth_;
  const bool whole_;
  std::atomic<uint32_t> images_ = 0;
  std::mutex mutex_;
  StackMemo memo_;
  std::map<std::vector<uint64_t>, uint32_t> by_addresses_;
  std::vector<std::vector<RawFrame>> natives_;        // by the memo's id, from 1
  std::unordered_map<uint64_t, uint32_t> by_places_;  // by a hash of that id and Python's places
  std::unordered_map<std::string, uint32_t> by_frames_;
  std::map<std::pair<std::string, uint32_t>, uint32_t> codes_;
  std::deque<std::pair<CodeMessage, std::string>> unsent_codes_;
  std::vector<PythonPlace> places_, borrowed_places_;
  uint64_t last_python_state_ = 0;
};

}  // namespace igt
