#include "collect/trace/cuda/loaded_kernels.h"

#include "collect/cuda/callbacks.h"
#include "collect/cuda/kernels.h"

namespace igt {

void LoadedKernels::forget() {
  const std::lock_guard lock(mutex_);
  for (CUfunction function : std::exchange(known_, {})) recent_slot(function) = nullptr;
}

void LoadedKernels::look_up(CUfunction function, const char* symbol,
                            uint32_t dynamic_shared_bytes) {
  {
    const std::lock_guard lock(mutex_);
    recent_slot(function) = function;
    if (!known_.insert(function).second) return;
  }
  function = function_to_launch(function);
  const auto read = [&](CUfunction_attribute which, uint32_t& into) {
    int value = 0;
    const bool known = driver().function_attribute(&value, which, function) == CUDA_SUCCESS;
    into = static_cast<uint32_t>(value);
    return known;
  };
  FunctionMessage message;
  const std::string name = checked_symbol(symbol);
  if (name.empty() || function == nullptr || !read(CU_FUNC_ATTRIBUTE_NUM_REGS, message.registers) ||
      !read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, message.static_shared_bytes) ||
      !read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, message.local_bytes)) {
    return;
  }
  message.name = stream_.name_id(name);
  message.dynamic_shared_bytes = dynamic_shared_bytes;
  stream_.ring.write(Message::kFunction, message);
}

}  // namespace igt
