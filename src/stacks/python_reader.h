// Reads CPython's frames straight from its memory, so it needs neither the GIL nor a module.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process_memory.h"

namespace igt {

constexpr const char* kPythonsRead = "CPython 3.8 to 3.15, with the GIL";

// Where a frame is. Another code object may take the address of one that was freed, so `identity`
// tells them apart.
struct PythonPlace {
  uint64_t code, identity;
  int64_t byte_offset;  // in the bytecode; negative before the first instruction
  uint64_t frame = 0;
};

struct PythonFrame {
  std::string function, file;
  uint32_t line = 0;
};

class PythonReader {
 public:
  static constexpr size_t kDepthLimit = 96;

  // For Python 3.`minor`. Nothing where its layout is not known.
  static std::optional<PythonReader> of_version(int minor);

  // Replaces `places` with those of a PyThreadState, innermost first.
  void walk(const ProcessMemory& memory, uint64_t state, std::vector<PythonPlace>& places) const;

  // The same in another process, where each read is a system call. `places` comes with that
  // thread's last sample, whose code objects are taken to be alive still.
  void walk_again(const ProcessMemory& memory, uint64_t state,
                  std::vector<PythonPlace>& places) const;

  // Nothing where it is no code object any more.
  std::optional<PythonFrame> describe(const ProcessMemory& memory, const PythonPlace& place) const;

  // The address of the frame's first argument, such as `self`. It must be the caller's own frame.
  uint64_t first_argument(const PythonPlace& place) const;

  // The main interpreter's PyThreadStates by thread id. `runtime` is the address of _PyRuntime.
  std::map<uint32_t, uint64_t> thread_states(const ProcessMemory& memory, uint64_t runtime) const;

  struct Layout;

 private:
  explicit PythonReader(const Layout& layout) : layout_(&layout) {}
  template <class ReadFrame>
  void walk(const ProcessMemory& memory, uint64_t state, ReadFrame read_frame,
            const std::vector<PythonPlace>& known, std::vector<PythonPlace>& places) const;
  std::optional<std::string> text_at(const ProcessMemory& memory, uint64_t object) const;

  const Layout* layout_;
};

// How far an instruction's line is from the first line of its code, by that code's line table.
int64_t python_line_delta(int minor, std::string_view table, int64_t byte_offset);

// It changes with any of the places.
uint64_t hash_of(const std::vector<PythonPlace>& places, uint64_t seed);

}  // namespace igt
