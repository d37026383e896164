// Takes the CUDA collector's place in a build without CUDA's headers, so that a CUDA program gets
// an explanation instead of an empty report.
#include "base/library.h"
#include "collect/trace/attach.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {
namespace {

void explain(Stream& stream) {
  stream.ring.count(LossStat::kCollectorUnavailable);
  stream.note(
      "CUDA is not traced: this igt was built without CUDA's headers. Build it again with "
      "-DIGT_CUDA_ROOT=/path/to/cuda");
}

}  // namespace

void attach_cuda(Stream& stream, const std::string& /*cupti*/) {
  if (Library(kCudaDriverName, RTLD_NOLOAD)) explain(stream);
}

}  // namespace igt

IGT_EXPORT int InitializeInjection() {
  if (igt::Stream* stream = igt::Stream::get()) igt::explain(*stream);
  return 1;
}
