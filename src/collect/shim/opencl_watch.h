// Notices OpenCL that goes past igt: a loader with no layers, which the program brought itself or
// calls through dlsym. The recorder is told as the loader starts, so a crash hides nothing.
#pragma once

namespace igt::shim {

// Every loader asks for these variables as it starts.
void notice_opencl_loader(const char* variable);

}  // namespace igt::shim
