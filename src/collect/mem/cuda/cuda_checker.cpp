#include "collect/mem/cuda/cuda_checker.h"

#include "collect/mem/allocators/allocators.h"

namespace igt::mem {
namespace {

std::atomic<CudaChecker*> started = nullptr;

// After one of these, every call fails.
bool is_fatal(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace

thread_local bool in_hook = false;
thread_local bool in_tracked_call = false;

void add_untracked(Checker& checker, Memory memory, uint64_t address, uint64_t bytes,
                   CUcontext context) {
  Allocation allocation{address, bytes};
  allocation.memory = memory;
  allocation.context = context;
  const auto registry = checker.registry();
  if (bytes > 0 && !registry->has_outer_in(address, address + bytes)) registry->add(allocation);
}

void remove_untracked(Checker& checker, Memory memory, uint64_t address) {
  const auto registry = checker.registry();
  Allocation* found = registry->outer_at(address);
  if (found != nullptr && found->memory == memory && found->address == address)
    registry->free(*found, 0, false);
}

CudaChecker::CudaChecker(Checker& owner)
    : checker(owner), launches(owner), check(start_check()), heap(owner, *check) {}

std::unique_ptr<KernelCheck> CudaChecker::start_check() {
  std::unique_ptr<KernelCheck> exact;
  if (checker.settings.check == Check::kExact) {
    exact =
        start_exact_check(checker, launches, [this](CUcontext context) { context_ended(context); });
  }
  checker.stream.fact("check", exact ? "exact" : "guard");
  return exact ? std::move(exact) : start_guard_check(checker, launches);
}

void CudaChecker::start() {
  static std::once_flag once;
  guarded([] {
    Checker* checker = Checker::get();
    if (checker == nullptr) return;
    std::call_once(once, [&] {
      started = new CudaChecker(*checker);
      checker->stream.add_backend(Api::kCuda, *started);
      hook_allocators();
    });
  });
}

CudaChecker* CudaChecker::if_started() {
  CudaChecker* cuda = started.load(std::memory_order_acquire);
  return cuda != nullptr && &cuda->checker.stream == Stream::if_connected() ? cuda : nullptr;
}

void CudaChecker::gpu_stopped(CUresult error) {
  if (stopped_.exchange(true)) return;
  check->collect();
  FaultMessage fault;
  fault.flags = FaultMessage::kFatal;
  fault.found_by = FoundBy::kHardware;
  fault.kind = error == CUDA_ERROR_MISALIGNED_ADDRESS ? FaultKind::kMisaligned : FaultKind::kAccess;
  const bool of_memory = error == CUDA_ERROR_ILLEGAL_ADDRESS ||
                         error == CUDA_ERROR_MISALIGNED_ADDRESS ||
                         error == CUDA_ERROR_INVALID_ADDRESS_SPACE;
  fault.count = of_memory && !check->explain_stop() ? 1 : 0;
  const Launch last = launches.latest("").value_or(Launch());
  fault.host_stack = last.stack;
  checker.report(fault, last.symbol());
  checker.unchecked("Kernels after the GPU stopped with " + driver().name_of(error));
}

CUresult CudaChecker::settle(CUresult result, After what) {
  if (what == After::kNothing) return result;
  // The driver knows best, except that beside a dump it may say only that a launch failed.
  // explain_stop waits a second for a dump, so it is not asked again after a stop that had none.
  const bool is_vague = result == CUDA_ERROR_LAUNCH_FAILED &&
                        (!stopped_ || owed_ != CUDA_SUCCESS) && check->explain_stop();
  if (owed_ == CUDA_SUCCESS && !stopped_ && (what == After::kWaited || result != CUDA_SUCCESS)) {
    if (const CUresult owed = check->collect()) owed_ = owed;
    if (result == CUDA_SUCCESS && owed_ == CUDA_SUCCESS) check->gpu_went_on();
  }
  if (owed_ != CUDA_SUCCESS && is_fatal(result) && !is_vague) owed_ = result;
  if (owed_ != CUDA_SUCCESS) result = owed_;
  if (is_fatal(result)) gpu_stopped(result);
  return result;
}

void CudaChecker::notice_context() {
  if (heap.context_was_replaced()) context_ended(driver().context(), true);
}

void CudaChecker::context_ended(CUcontext context, bool is_replaced) {
  heap.sweep(context, is_replaced);
  launches.forget_kernels();
  const std::lock_guard lock(handles.mutex);
  for (auto& [handle, array] : handles.arrays) {
    if (array.context != context || array.died != 0) continue;
    array.died = kNow;
    checker.announce_release(array, ReleaseMessage::kSwept);
  }
}

void CudaChecker::flush(bool last) {
  guarded([&] {
    if (stopped_) return;
    if (const CUresult owed = check->collect()) {
      owed_ = owed;
      return gpu_stopped(owed);
    }
    if (last) check->before_end(nullptr);
  });
}

}  // namespace igt::mem

// The driver calls this from cuInit, early enough for the Sanitizer API.
IGT_EXPORT int InitializeInjection() {
  igt::mem::CudaChecker::start();
  return 1;
}
