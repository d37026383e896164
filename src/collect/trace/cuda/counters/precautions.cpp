#include "collect/trace/cuda/counters/precautions.h"

#include <cupti.h>
#include <pthread.h>

#include "base/error.h"

namespace igt {
namespace {

constexpr size_t kMostBytesReplayed = size_t{8} << 30;
constexpr int64_t kReplayBudgetNs = 10 * kSecond;

}  // namespace

void Precautions::on_call(const CudaCallback& function, const void* parameters) {
  const CudaRole role = function.role;
  pthread_t first{};
  const bool is_other_thread =
      !thread_.compare_exchange_strong(first, pthread_self()) && first != pthread_self();
  if (is_other_thread || role == CudaRole::kShareMemory || role == CudaRole::kAllocateManaged)
    is_shared_ = true;
  if (role != CudaRole::kCreateStream) return;
  // A blocking stream takes turns with the default one.
  const unsigned flags = static_cast<const cuStreamCreate_params*>(parameters)->Flags;
  streams_ += (flags & CU_STREAM_NON_BLOCKING) != 0 ? 2 : 1;
}

bool Precautions::may_replay() const {
  size_t unused = 0, total = 0;
  return is_isolated() && replays_ns_ < kReplayBudgetNs &&
         driver().memory_info(&unused, &total) == CUDA_SUCCESS &&
         total - unused <= std::min(kMostBytesReplayed, unused);
}

bool Precautions::becomes_idle(CUcontext context) {
  CUevent& mark = marks_[context];
  if (mark == nullptr) driver().create_event(&mark, CU_EVENT_DISABLE_TIMING);
  const auto has_passed = [&] { return driver().query_event(mark) != CUDA_ERROR_NOT_READY; };
  if (!has_passed()) return false;
  const CUresult result = driver().record_context_event(context, mark);
  if (result == CUDA_ERROR_NOT_SUPPORTED) {
    throw Error("this driver cannot tell igt whether a kernel is safe to measure",
                "Install driver 555 or later, or give --replay none if no kernel waits for the "
                "host or for another kernel.");
  }
  return result == CUDA_SUCCESS && wait_until(has_passed, kPatienceNs, 50 * kMicrosecond);
}

}  // namespace igt
