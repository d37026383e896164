#pragma once

#include "collect/trace/opencl/handle_ids.h"
#include "collect/trace/opencl/mappings.h"
#include "collect/trace/opencl/pending.h"

namespace igt::opencl {

// The OpenCL state of one Stream; the child of a fork starts a new one.
struct Tracer {
  struct Function {
    std::atomic<uint8_t> flags = 0;
    std::atomic<uint32_t> name_id = 0;
  };

  explicit Tracer(Stream& owner);

  // Null where there is no recorder.
  static Tracer* get();

  // For a recorder that has just attached, and knows nothing yet.
  void start_again();

  Stream& stream;
  HandleIds ids{stream};
  Mappings mappings;
  Pending pending{stream};
  std::vector<Function> functions;  // in the order of IGT_OPENCL_FUNCTIONS
  std::atomic<uint32_t> last_correlation = 0;
  std::atomic<bool> flushing = false;
};

template <class Job>
void with_tracer(Job job) {
  guarded([&] {
    if (Tracer* tracer = Tracer::get()) job(*tracer);
  });
}

}  // namespace igt::opencl
