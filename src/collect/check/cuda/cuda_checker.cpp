#include "collect/check/cuda/cuda_checker.h"

#include "base/clock.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/cuda/assertions.h"
#include "collect/check/cuda/inline/compilers.h"
#include "collect/check/cuda/stop_report.h"
#include "format/collect_settings.h"
#include "format/gpu_errors.h"

namespace igt::mem {
namespace {

std::atomic<CudaChecker*> started = nullptr;

constexpr int64_t kTimeToReportNs = 500 * kMillisecond;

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
    exact = start_exact_check(checker, launches, graphs,
                              [this](CUcontext context) { context_ended(context); });
  }
  const bool rewrites = wants_ptx();
  const char* const name = exact ? "exact" : rewrites ? "inline" : "guard";
  checker.stream.state(fact::kCheck, name);
  if (checker.settings.check == Check::kExact && !exact)
    checker.stream.note(std::string("It ran --check ") + name + " instead of exact");
  auto rest = exact ? std::move(exact) : start_guard_check(checker, launches, !rewrites);
  if (!rewrites) return rest;
  auto both = std::make_unique<InlineCheck>(checker, launches, progress, std::move(rest));
  inline_check = both.get();
  inline_graphs = std::make_unique<InlineGraphs>(checker, launches, *both);
  return both;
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
      listen_for_assertions();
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
  if (error == CUDA_ERROR_ASSERT || !check->explain_stop(is_of_memory(error)))
    report_stop(error, progress.unfinished(), *check, checker);
  MemoryError stop;
  stop.flags = MemoryError::kFatal;
  stop.count = 0;
  checker.report(stop, "");
  checker.withhold_verdict("The GPU stopped with " + driver().name_of(error) +
                           ", so no later kernel ran");
}

void CudaChecker::before_end(CUcontext context, int64_t deadline_ns) {
  std::map<CUcontext, int64_t> left;
  const auto has_settled = [&] {
    left.clear();
    for (const Progress::Pending& each : progress.unfinished()) {
      if (context == nullptr || each.context == context) ++left[each.context];
    }
    for (const auto& [owner, count] : left) {
      const OwnCalls own(owner);
      if (const CUresult result = driver().query_stream(nullptr); stops_gpu(result))
        gpu_stopped(result);
    }
    return left.empty() || stopped_;
  };
  if (!wait_until(has_settled, deadline_ns - now_ns(), kMillisecond)) {
    for (const auto& [owner, count] : left) checker.count_unchecked_launches(count);
    checker.withhold_verdict("Kernels were still running when their process ended");
  }
  progress.collect();
  if (!stopped_) check->before_end(context);
}

CUresult CudaChecker::settle(CUresult result, const CudaFunction& function) {
  if (function.has(CudaFunction::kIgnoresStop)) return result;
  // The driver knows best, except that beside a dump it may say only that a launch failed.
  // explain_stop waits a second for a dump, so it is not asked again after a stop that had none.
  const bool is_vague = result == CUDA_ERROR_LAUNCH_FAILED &&
                        (!stopped_ || owed_ != CUDA_SUCCESS) && check->explain_stop(false);
  if (owed_ == CUDA_SUCCESS && !stopped_ &&
      (function.has(CudaFunction::kWaits) || result != CUDA_SUCCESS)) {
    progress.collect();
    if (const CUresult owed = check->collect()) owed_ = owed;
    if (result == CUDA_SUCCESS && owed_ == CUDA_SUCCESS) check->gpu_went_on();
  }
  if (owed_ != CUDA_SUCCESS && stops_gpu(result) && !is_vague) owed_ = result;
  if (owed_ != CUDA_SUCCESS) result = owed_;
  if (stops_gpu(result)) gpu_stopped(result);
  return result;
}

void CudaChecker::notice_context() {
  if (heap.context_was_replaced()) context_ended(driver().context(), true);
}

void CudaChecker::context_ended(CUcontext context, bool is_replaced) {
  check->context_ended(context);
  heap.sweep(context, is_replaced);
  launches.forget_kernels();
  progress.forget(context);
  const std::lock_guard lock(handles.mutex);
  for (auto& [handle, array] : handles.arrays) {
    if (array.context != context || array.died != 0) continue;
    array.died = kNow;
    checker.announce_release(array, MemoryAction::kAbandon);
  }
}

void CudaChecker::flush(bool last) {
  guarded([&] {
    progress.collect();
    if (stopped_) return;
    if (const CUresult owed = check->collect()) {
      owed_ = owed;
      return gpu_stopped(owed);
    }
    if (!first_failed_assertion().empty() && last) return gpu_stopped(CUDA_ERROR_ASSERT);
    if (last) before_end(nullptr, checker.stream.flusher.last_deadline_ns() - kTimeToReportNs);
  });
}

}  // namespace igt::mem

// The driver calls this from cuInit, early enough for the Sanitizer API.
IGT_EXPORT int InitializeInjection() {
  igt::mem::CudaChecker::start();
  return 1;
}
