// The two ways in: from inside the program's cuInit, through CUDA_INJECTION64_PATH, or by
// attaching.
#include "base/strings.h"
#include "collect/trace/attach.h"
#include "collect/trace/cuda/tracer.h"
#include "format/session_variables.h"
#include "gpu/drivers/cuda_files.h"
#include "gpu/drivers/cupti_search.h"

namespace igt {
namespace {

// Null where no CUPTI fits, which the recorder is told.
CudaTracer* tracer_for(Stream& stream, const std::string& cupti) {
  static CudaTracer* tracer = nullptr;
  static const Stream* owner = nullptr;
  if (owner != nullptr && owner != &stream) return nullptr;  // CUDA does not work after a fork
  try {
    const int driver_version = cuda_driver_version().value_or(0);
    const CuptiSearch search = find_cupti(driver_version, cupti);
    stream.state(fact::kVersionOf.of("cuda_driver"), cuda_version_text(driver_version));
    if (!search.library) {
      throw Error("no CUPTI fits the driver, which is for CUDA " +
                      cuda_version_text(driver_version) + " (tried: " + join(search.tried, "; ") +
                      ")",
                  cupti_advice(driver_version));
    }
    stream.state(fact::kVersionOf.of("cupti"), search.version);
    if (tracer == nullptr) tracer = new CudaTracer(*search.library, stream);
    owner = &stream;
  } catch (const Error& error) {
    report_unavailable(stream, error);
    return nullptr;
  }
  return tracer;
}

}  // namespace

void attach_cuda(Stream& stream, const std::string& cupti) {
  if (!Library(kCudaDriverName, RTLD_NOLOAD)) return;
  if (CudaTracer* tracer = tracer_for(stream, cupti)) tracer->start_late();
}

}  // namespace igt

IGT_EXPORT int InitializeInjection() {
  static std::atomic<bool> entered = false;
  igt::Stream* stream = entered.exchange(true) ? nullptr : igt::Stream::get();
  if (stream == nullptr) return 1;
  igt::guarded([&] {
    auto* tracer = igt::tracer_for(*stream, igt::environment_value(igt::kCuptiVariable));
    if (tracer != nullptr) tracer->start_with_driver();
  });
  return 1;
}
