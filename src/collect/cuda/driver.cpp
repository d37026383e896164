#include "collect/cuda/driver.h"

#include <dlfcn.h>

#include <atomic>

#include "gpu/drivers/cuda_files.h"

namespace igt {

void* driver_symbol(const char* symbol) {
  static std::atomic<void*> library = nullptr;
  if (library == nullptr) library = dlopen(kCudaDriverName, RTLD_LAZY | RTLD_LOCAL);
  void* const found = library != nullptr ? real_dlsym(library, symbol) : nullptr;
  if (found == nullptr) dlerror();  // or the program would find igt's failure there
  return found;
}

const Driver& driver() {
  static const Driver functions;
  return functions;
}

CUcontext Driver::context() const {
  CUcontext current = nullptr;
  current_context(&current);
  return current;
}

uint64_t Driver::context_id() const {
  unsigned long long id = 0;
  return id_of_context(nullptr, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

std::string Driver::name_of(CUresult error) const {
  const char* name = nullptr;
  error_name(error, &name);
  return name != nullptr ? name : "CUDA error " + std::to_string(error);
}

bool Driver::is_capturing(CUstream stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return capture_status(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

OwnCalls::OwnCalls(void* context)
    : exchanged_(driver().exchange_capture_mode(&mode_) == CUDA_SUCCESS),
      pushed_(context != nullptr && context != driver().context() &&
              driver().push_context(static_cast<CUcontext>(context)) == CUDA_SUCCESS) {}

OwnCalls::~OwnCalls() {
  CUcontext popped = nullptr;
  if (pushed_) driver().pop_context(&popped);
  if (exchanged_) driver().exchange_capture_mode(&mode_);
}

}  // namespace igt
