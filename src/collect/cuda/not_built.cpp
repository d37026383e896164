// Takes the CUDA collector's place in a build without CUDA's headers, so that a CUDA program gets
// an explanation instead of an empty report.
#include "collect/common/stream.h"

IGT_EXPORT int InitializeInjection() {
  if (igt::Stream* stream = igt::Stream::get()) {
    stream->ring.count(igt::Counter::kCollectorUnavailable);
    stream->note(
        "CUDA is not traced: this igt was built without CUDA's headers. Build it again with "
        "-DIGT_CUDA_ROOT=/path/to/cuda");
  }
  return 1;
}
