// A program's call passes two tables on its way to the driver. The outer one times it (layer.cpp).
// The inner one holds the hooks of the other files here, and for the rest the driver's functions.
#pragma once

#include <optional>

#include "collect/opencl/dispatch.h"
#include "format/rows.h"

namespace igt::opencl {

// Work that was enqueued, with igt's own reference to its event.
struct Command {
  cl_event event = nullptr;
  bool in_order = true;
  bool announced = false;  // as unfinished
  int64_t call_start_ns = 0, call_end_ns = 0;
  Work work;
};

// What the outer table and a hook tell each other about the call in progress.
struct CurrentCall {
  const char* function = nullptr;
  uint32_t correlation = 0;
  bool wants_work = false;
  uint32_t stream = 0;
  std::optional<Command> command;
  std::optional<FailedLaunch> failed_launch;
};
extern thread_local CurrentCall* current_call;

void hook_queues(cl_icd_dispatch& inner);
void hook_commands(cl_icd_dispatch& inner);
void hook_object_state(cl_icd_dispatch& inner);
void hook_objects(cl_icd_dispatch& inner);

}  // namespace igt::opencl
