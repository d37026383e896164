// What the importers of other tools' files share.
#pragma once

#include "trace/import/builder.h"

namespace igt {

// A call with its name, API and category set.
Call call_named(ImportedTrace& trace, std::string_view function);

// Sets the result, and the error where it is one.
void set_result(ImportedTrace& trace, Call& call, int64_t result);

// A copy, memset or migration with the name that igt's own recording gives it.
Work transfer(ImportedTrace& trace, WorkKind kind, Direction direction);

// By CUPTI's numbers, with those that nsys adds for unified memory.
Work transfer_of_kind(ImportedTrace& trace, int64_t copy_kind);
MemoryKind memory_of_kind(int64_t cupti_kind);

// Without the serial numbers and shapes that PyTorch adds to an operator's name for NVTX.
std::string_view operator_name(std::string_view label);

// The API's own number, and a name like "GPU 2". A negative number stands for none.
void give_number(Device& device, int64_t number);

Device& numbered_device(ImportedTrace& trace, int64_t number);
Process& numbered_process(ImportedTrace& trace, uint32_t pid);

// Each lasts until the file's last event.
void add_unclosed(ImportedTrace& trace, std::vector<Range>& ranges);

// Negative where a file's times are not in order, or too far apart to subtract.
inline int64_t time_between(int64_t start_ns, int64_t end_ns) {
  int64_t difference = 0;
  return __builtin_sub_overflow(end_ns, start_ns, &difference) ? -1 : difference;
}

// A negative one stands for none.
void set_bytes(Work& work, std::optional<int64_t> bytes);

}  // namespace igt
