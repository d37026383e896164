#include "collect/check/cuda/progress.h"

#include <pthread.h>

#include <numeric>

#include "collect/check/cuda/kernel_check.h"
#include "format/gpu_errors.h"

namespace igt::mem {
namespace {

constexpr uint32_t kSlots = 1 << 16;  // far more than the driver lets wait
constexpr uint32_t kNotCopied = UINT32_MAX;

Progress::StreamOfThread of_this_thread(CUstream stream) {
  return {stream, stream == CU_STREAM_PER_THREAD ? pthread_self() : pthread_t{}};
}

}  // namespace

Progress::Context::Context() : words(2 * kSlots * sizeof(uint32_t)) {
  if (words.result == CUDA_SUCCESS) free_slots.resize(kSlots);
  std::iota(free_slots.begin(), free_slots.end(), 0);
}

uint32_t Progress::Context::word_in(uint32_t slot) const {
  return __atomic_load_n(static_cast<const uint32_t*>(words.on_host) + slot, __ATOMIC_ACQUIRE);
}

void Progress::Context::drop_finished() {
  const auto is_dropped = [&](const Pending& each) {
    if (!has_finished(each)) return false;
    free_slots.push_back(each.slot);
    return true;
  };
  pending.erase(std::remove_if(pending.begin(), pending.end(), is_dropped), pending.end());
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
  const StreamOfThread own = of_this_thread(stream);
  if (std::exchange(last_stream_, own) != own && number > 1) has_several_streams_ = true;
  context.pending.push_back({std::move(launch), handle, own, slot, number});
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

std::vector<Progress::Pending> Progress::unfinished_beside(
    CUstream stream, const std::function<bool(const Launch&)>& fits) {
  std::vector<Pending> found;
  CUcontext handle = driver().context();
  const StreamOfThread own = of_this_thread(stream);
  const std::lock_guard lock(mutex_);
  const auto known = contexts_.find(handle);
  if (known == contexts_.end()) return found;
  const std::vector<Pending>& pending = known->second.pending;
  for (auto each = pending.rbegin(); each != pending.rend(); ++each) {
    if (each->stream != own && !known->second.has_finished(*each) &&
        std::none_of(found.begin(), found.end(),
                     [&](const Pending& later) { return later.stream == each->stream; }) &&
        fits(each->launch)) {
      found.push_back(*each);
    }
  }
  return found;
}

void Progress::look_from(CUstream stream, const Pending& launch, std::function<void()> on_late) {
  const OwnCalls own;
  const TrackedCall tracked;
  std::unique_lock lock(mutex_);
  auto known = contexts_.find(launch.context);
  if (known != contexts_.end() && known->second.relay == 0) {
    lock.unlock();
    CUdeviceptr made = 0;
    if (driver().allocate(&made, kSlots * sizeof(uint32_t)) != CUDA_SUCCESS) return;
    lock.lock();
    known = contexts_.find(launch.context);
    if (known != contexts_.end()) known->second.relay = made;
  }
  if (known == contexts_.end() || known->second.free_slots.empty()) return;
  Context& context = known->second;
  const uint32_t slot = context.free_slots.back();
  context.free_slots.pop_back();
  auto* const words = static_cast<uint32_t*>(context.words.on_host);
  words[kSlots + slot] = kNotCopied;
  context.looks.push_back({slot, launch.number, std::move(on_late)});
  const CUdeviceptr relay = context.relay + slot * sizeof(uint32_t);
  lock.unlock();
  if (driver().upload(relay, &words[launch.slot], sizeof(uint32_t), stream) == CUDA_SUCCESS)
    driver().download(&words[kSlots + slot], relay, sizeof(uint32_t), stream);
}

// A slot is used again only once its launch has finished, and is then for a later number.
void Progress::collect() {
  std::vector<std::function<void()>> late;
  {
    const std::lock_guard lock(mutex_);
    for (auto& entry : contexts_) {
      Context& context = entry.second;
      const auto is_answered = [&](const Look& look) {
        const uint32_t seen = context.word_in(kSlots + look.slot);
        if (seen == kNotCopied) return false;
        if (seen < look.number) late.push_back(look.on_late);
        context.free_slots.push_back(look.slot);
        return true;
      };
      context.looks.erase(std::remove_if(context.looks.begin(), context.looks.end(), is_answered),
                          context.looks.end());
    }
  }
  for (const auto& report : late) report();
}

void Progress::forget(CUcontext context) {
  const std::lock_guard lock(mutex_);
  contexts_.erase(context);
}

}  // namespace igt::mem
