#include "collect/mem/cuda/progress.h"

#include <pthread.h>

#include <numeric>

#include "collect/mem/cuda/kernel_check.h"
#include "format/gpu_errors.h"

namespace igt::mem {
namespace {

constexpr uint32_t kSlots = 1 << 16;  // far more than the driver lets wait

}  // namespace

Progress::Context::Context() : words(kSlots * sizeof(uint32_t)) {
  if (words.result == CUDA_SUCCESS) free_slots.resize(kSlots);
  std::iota(free_slots.begin(), free_slots.end(), 0);
}

void Progress::Context::drop_finished() {
  const auto* written = static_cast<const uint32_t*>(words.on_host);
  const auto has_finished = [&](const Pending& each) {
    if (__atomic_load_n(&written[each.slot], __ATOMIC_ACQUIRE) != each.number) return false;
    free_slots.push_back(each.slot);
    return true;
  };
  pending.erase(std::remove_if(pending.begin(), pending.end(), has_finished), pending.end());
  next_look_at = 2 * pending.size() + 64;
}

// The driver is never called under the lock: it calls igt back under its own.
void Progress::prepare() {
  CUcontext handle = driver().context();
  std::unique_lock lock(mutex_);
  if (handle == nullptr || contexts_.count(handle) != 0) return;
  lock.unlock();
  const OwnCalls own;
  const TrackedCall tracked;
  Context made;
  lock.lock();
  contexts_.emplace(handle, std::move(made));
}

void Progress::follow(Launch launch, CUstream stream) {
  CUcontext handle = driver().context();
  std::unique_lock lock(mutex_);
  const auto known = contexts_.find(handle);
  if (known == contexts_.end()) return;
  Context& context = known->second;
  if (context.pending.size() >= context.next_look_at) context.drop_finished();
  if (context.free_slots.empty()) return;
  const uint32_t slot = context.free_slots.back(), number = ++last_number_;
  const CUdeviceptr word = context.words.on_device + slot * sizeof(uint32_t);
  auto* const on_host = static_cast<uint32_t*>(context.words.on_host) + slot;
  context.free_slots.pop_back();
  const pthread_t thread = stream == CU_STREAM_PER_THREAD ? pthread_self() : pthread_t{};
  context.pending.push_back({std::move(launch), handle, {stream, thread}, slot, number});
  lock.unlock();
  const CUresult result = driver().write_word(stream, word, number, CU_STREAM_WRITE_VALUE_DEFAULT);
  if (result != CUDA_SUCCESS && !stops_gpu(result))
    __atomic_store_n(on_host, number, __ATOMIC_RELEASE);
}

std::vector<Progress::Pending> Progress::unfinished() {
  std::vector<Pending> all;
  const std::lock_guard lock(mutex_);
  for (auto& [handle, context] : contexts_) {
    context.drop_finished();
    all.insert(all.end(), context.pending.begin(), context.pending.end());
  }
  return all;
}

void Progress::forget(CUcontext context) {
  const std::lock_guard lock(mutex_);
  contexts_.erase(context);
}

}  // namespace igt::mem
