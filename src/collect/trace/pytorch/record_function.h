// PyTorch's RecordFunction, through which its own profiler hears of each operator. PyTorch has no
// stable interface for it, so igt runs one operator of its own, and finds what it needs from that.
#pragma once

#include <cstdint>
#include <optional>

#include "base/library.h"
#include "format/operator_inputs.h"

namespace igt {

class RecordFunctions {
 public:
  struct Observer {
    // With `is_scope` it is a range of torch.profiler.record_function, which has no inputs.
    void (*start)(const void* record, bool is_scope);
    void (*end)(const void* record);
  };

  // False where this PyTorch is not as igt knows it, and is then left as it was. Call it once, on a
  // thread that has none of the program's dispatch modes.
  static bool observe(const Library& torch, Observer observer);
  static void enable(bool on);

  // These are for use inside `start`. The name is good until `end`.
  static const char* name_of(const void* record);
  static int64_t sequence_of(const void* record);  // autograd's number, or -1

  // Appends numbers that stand for the inputs, or none where they do not fit. Returns their end.
  static int64_t* copy_inputs(const void* record, std::string_view name, int64_t* out,
                              const int64_t* end);
  static std::vector<Argument> arguments_in(const int64_t* numbers, const int64_t* end);
};

}  // namespace igt
