// Makes stacks readable. Frames come innermost first.
#pragma once

#include "stacks/source_frame.h"

namespace igt {

// For a stack that was taken inside a call of CUDA or OpenCL. It fills in `call`.
void drop_api_frames(Stack& stack);

// For a sample: such a call stays, and what is inside it goes.
void end_at_api_call(std::vector<SourceFrame>& frames);

// Python's frames, which come last, take the place of the interpreter's.
void merge_python_frames(std::vector<SourceFrame>& frames);

// Those with which the C library starts a program or a thread.
void drop_starting_frames(std::vector<SourceFrame>& frames);

void tidy_pocl_frames(std::vector<SourceFrame>& frames);

}  // namespace igt
