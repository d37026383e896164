// Under --ops: which of PyTorch's modules and operators each thread is in.
#pragma once

#include "collect/runtime/stream.h"

namespace igt {

// Starts to listen once PyTorch is loaded, and stops while igt does not record. Call it now and
// then.
void follow_pytorch(Stream& stream);

// For work that this thread is launching; see Work::operation and Work::opens.
struct Operation {
  uint32_t id = 0;
  uint8_t opens = 0;
};
Operation operation_of_launch(Stream& stream);

// Gives a call that launches work its stack and its operation, where they were asked for.
inline void add_host_context(Stream& stream, Call& call) {
  if (stream.settings.stacks) call.stack = stream.stacks.here();
  if (!stream.settings.operators) return;
  const Operation operation = operation_of_launch(stream);
  call.operation = operation.id;
  call.opens = operation.opens;
}

// Only its phase and its module.
uint32_t current_module(Stream& stream);

}  // namespace igt
