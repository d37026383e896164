#pragma once

#include <cupti.h>

#include <vector>

#include "collect/cuda/callbacks.h"
#include "collect/debug/cuda_objects.h"

namespace igt::debug {

// Stops around the calls that CUPTI reports. Those that another call makes only change objects.
class CudaCalls {
 public:
  struct Function : CudaCallback {
    std::string callback_name;  // empty for those that are passed over
    bool from_runtime = false;
    const std::vector<Declaration>* parameters = nullptr;
  };

  // Before any callback. False where the function is of no interest.
  bool add(bool from_runtime, CUpti_CallbackId id, const char* callback_name);

  // `is_capturing`: a launch may only be added to a graph.
  void enter(bool from_runtime, CUpti_CallbackId id, const CUpti_CallbackData& data,
             bool is_capturing) const;
  void leave(bool from_runtime, CUpti_CallbackId id, const CUpti_CallbackData& data) const;

  // igt asked for the counters of the launch that this thread is inside.
  static bool is_profiling();

  static void on_context_end(CUcontext context);

 private:
  const Function* find(bool from_runtime, CUpti_CallbackId id) const;

  std::vector<Function> runtime_, driver_;  // by id
};

}  // namespace igt::debug
