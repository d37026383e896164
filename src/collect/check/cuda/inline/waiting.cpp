#include "collect/check/cuda/inline/waiting.h"

#include "collect/check/order/waits_layout.h"
#include "collect/runtime/embedded.h"

IGT_EMBED_FILE(igt_barrier_runtime);

namespace igt::mem {

std::string_view barrier_runtime() { return igt_barrier_runtime; }

bool Waiting::serve(ptx::CheckArguments& check, const DeviceLog& log) {
  const std::lock_guard lock(mutex_);
  if (waits_ == 0) waits_ = log.allocate(sizeof(order::Waits), sizeof(order::Waits));
  check.waits = waits_;
  return waits_ != 0;
}

}  // namespace igt::mem
