#include "collect/check/cuda/heap.h"

#include "collect/check/allocators/allocators.h"

namespace igt::mem {
namespace {

constexpr uint64_t kPageBytes = 2 << 20;
constexpr uint64_t kDriversStep = 32 << 20;  // in which it takes addresses from the system
constexpr uint64_t kPlugByteLimit = 64 << 20;
constexpr uint64_t kAlignment = 512;     // what cuMemAlloc gives, and textures need
constexpr uint64_t kShareForPages = 64;  // of the device's memory, that small allocations may waste

uint64_t extent_of(const Allocation& allocation) { return allocation.limit() - allocation.base(); }

// Nothing can then be placed there, and any access faults.
bool reserve_at(uint64_t address, uint64_t bytes) {
  CUdeviceptr got = 0;
  if (driver().reserve(&got, bytes, 0, address, 0) != CUDA_SUCCESS) return false;
  if (got != address) driver().unreserve(got, bytes);
  return got == address;
}

}  // namespace

uint32_t Heap::device_name() {
  CUdevice device = 0;
  driver().current_device(&device);
  auto& id = device_names_[static_cast<size_t>(device) % device_names_.size()];
  if (id == 0) {
    std::array<char, 256> name{};
    driver().device_name(name.data(), name.size() - 1, device);
    id = checker_.stream.name_id("GPU " + std::to_string(device) + ", " + name.data());
  }
  return id;
}

void Heap::pad(Allocation& allocation) {
  if (in_allocator || allocation.bytes == 0 || allocation.bytes >= kSaneBytes) return;
  const uint64_t zone = checker_.settings.red_zone_bytes;
  allocation.after = zone;
  if (!check_.wants_guard_pages() || allocation.memory != Memory::kDevice) return;
  // There is room before the red zone for what an importer of the memory must know.
  const uint64_t aligned = round_up(allocation.bytes, kAlignment);
  allocation.before = zone + kAlignment;
  uint64_t whole = round_up(allocation.before + aligned, kPageBytes);
  if (whole % kDriversStep == 0) whole += kPageBytes;  // or no address is left after it
  CUdevice device = 0;
  size_t device_bytes = 0;
  if (driver().current_device(&device) == CUDA_SUCCESS)
    driver().device_bytes(&device_bytes, device);
  if (aligned < 8 * kPageBytes &&
      spent_on_pages_ + whole - aligned > device_bytes / kShareForPages) {
    return checker_.unchecked(
        "Reads past small allocations that got no guard page: they had used up 1/64 of the GPU's "
        "memory");
  }
  allocation.before = whole - aligned;
  allocation.after = aligned - allocation.bytes;
}

// The driver fills holes first, and the page after a hole is taken. So such an allocation stays, as
// a plug, and another is made.
void Heap::add_guard_page(Allocation& allocation, const Take& take) {
  if (allocation.memory != Memory::kDevice || allocation.base() % kPageBytes != 0 ||
      allocation.limit() % kPageBytes != 0) {
    return;
  }
  for (uint64_t plugged = 0; !reserve_at(allocation.limit(), kPageBytes);) {
    Allocation other = allocation;
    plugged += extent_of(allocation);
    if (in_allocator) return;
    if (plugged > kPlugByteLimit || take(other) != CUDA_SUCCESS) {
      checker_.unchecked("Reads past some allocations: the address for their guard page was taken");
      return;
    }
    quarantine_.add({allocation}, extent_of(allocation));
    allocation = other;
  }
  allocation.guard_page = allocation.limit();
  spent_on_pages_ += allocation.before;
}

void Heap::remove_guard_page(const Allocation& allocation) {
  if (allocation.guard_page == 0) return;
  driver().unreserve(allocation.guard_page, kPageBytes);
  spent_on_pages_ -= allocation.before;
}

CUresult Heap::with_room(const std::function<CUresult()>& job) {
  CUresult result = job();
  if (result == CUDA_ERROR_OUT_OF_MEMORY && empty_quarantine(true)) result = job();
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
  const TrackedCall tracked;
  std::shared_lock lock(captures_mutex_);
  const bool has_more = captures_ == 0 && check_.give_back_memory();
  lock.unlock();
  return has_more ? job() : result;
}

CUresult Heap::allocate(Allocation& allocation, const Take& take) {
  hook_allocators();
  const TrackedCall tracked;
  pad(allocation);
  CUresult result = with_room([&] { return take(allocation); });
  if (result != CUDA_SUCCESS && allocation.before + allocation.after > 0) {
    allocation.before = allocation.after = 0;
    result = take(allocation);
    if (result == CUDA_SUCCESS)
      checker_.unchecked("The edges of allocations that had no room for red zones");
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY && !in_allocator) {
    checker_.announce_failure(allocation.bytes, device_name(), driver().name_of(result));
  }
  if (result != CUDA_SUCCESS || allocation.address == 0 || allocation.bytes == 0) return result;
  allocation.context = driver().context();
  allocation.context_id = driver().context_id();
  {
    const OwnCalls own;
    if (check_.wants_guard_pages()) add_guard_page(allocation, take);
    check_.prepare(allocation);
  }
  checker_.announce(allocation, device_name());
  checker_.registry()->add(allocation);
  return result;
}

// False where the registry has dropped it already, with its context.
bool Heap::forget(const Allocation& freed) {
  const auto registry = checker_.registry();
  const Allocation* entry = registry->outer_at(freed.address);
  if (entry == nullptr || entry->id != freed.id) return false;
  registry->drop(*entry);
  return true;
}

// After cuMemFree, a pool would go on counting the memory as used.
void Heap::give_back(const Allocation& idle, bool wait) {
  const uint64_t context = idle.memory == Memory::kPooled ? driver().context_id() : 0;
  CUstream stream = nullptr;
  if (context != 0) {
    std::unique_lock lock(contexts_mutex_);
    stream = own_streams_[context];
    lock.unlock();
    if (stream == nullptr) driver().create_stream(&stream, CU_STREAM_NON_BLOCKING);
    lock.lock();
    own_streams_[context] = stream;
  }
  if (stream == nullptr || driver().free_on_stream(idle.base(), stream) != CUDA_SUCCESS) {
    driver().free(idle.base());
  } else if (wait) {
    driver().wait_for_stream(stream);
  }
}

bool Heap::evict(bool all, bool wait) {
  std::vector<Held> in_use;
  bool any = false;
  while (const auto held = quarantine_.take(all)) {
    const Allocation& allocation = held->allocation;
    const OwnCalls own;
    if (held->last_use != nullptr) {
      if (wait) driver().wait_for_event(held->last_use);
      if (driver().query_event(held->last_use) == CUDA_ERROR_NOT_READY) {
        in_use.push_back(*held);
        continue;
      }
      driver().destroy_event(held->last_use);
    }
    const bool is_plug = allocation.id == 0;
    const bool exists = is_plug ? has_context(allocation) : forget(allocation);
    if (held->only_addresses) driver().unreserve(allocation.base(), extent_of(allocation));
    if (exists && !held->only_addresses) give_back(allocation, wait);
    any = true;
  }
  for (const Held& held : in_use) quarantine_.add(held, extent_of(held.allocation));
  return any;
}

bool Heap::empty_quarantine(bool wait) {
  const TrackedCall tracked;
  return evict(true, wait);
}

CUresult Heap::free_in_order(const Allocation& allocation, CUstream stream) {
  const OwnCalls own;
  evict(false, false);
  // Past the limit, with the streams so far behind that none can leave, new ones are not kept.
  Held held{allocation};
  if (allocation.memory == Memory::kPooled && quarantine_.could_hold(extent_of(allocation)) &&
      !quarantine_.is_over() && !driver().is_capturing(stream) &&
      driver().create_event(&held.last_use, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
    if (driver().record_event(held.last_use, stream) == CUDA_SUCCESS) {
      quarantine_.add(held, extent_of(allocation));
      return CUDA_SUCCESS;
    }
    driver().destroy_event(held.last_use);
  }
  forget(allocation);
  remove_guard_page(allocation);
  return driver().free_on_stream(allocation.base(), stream);
}

bool Heap::has_size_limit(CUmemoryPool pool) {
  std::unique_lock lock(contexts_mutex_);
  if (limited_pools_.empty()) return false;
  lock.unlock();
  const OwnCalls own;
  CUdevice device = 0;
  if (pool == nullptr && driver().current_device(&device) == CUDA_SUCCESS)
    driver().current_pool(&pool, device);
  lock.lock();
  return limited_pools_.count(pool) != 0;
}

void Heap::set_size_limit(CUmemoryPool pool, bool has_one) {
  const std::lock_guard lock(contexts_mutex_);
  limited_pools_.erase(pool);
  if (has_one) limited_pools_.insert(pool);
}

void Heap::count_captures(int change) {
  const std::lock_guard lock(captures_mutex_);
  captures_ += change;
  checker_.registry()->count_captures(change);
}

CUresult Heap::free_now(const Allocation& allocation) {
  bool keep = allocation.guard_page == 0 && !allocation.is_pool &&
              quarantine_.could_hold(extent_of(allocation));
  CUresult result = CUDA_SUCCESS;
  // The driver's own free waits for the device, and programs count on it.
  if (allocation.memory != Memory::kPooled) {
    const OwnCalls own(allocation.context);
    const std::shared_lock lock(captures_mutex_);
    keep &= captures_ == 0;
    if (captures_ == 0) result = driver().wait_for_context();
    if (captures_ == 0 && result == CUDA_SUCCESS) check_.before_free(allocation, keep);
  }
  if (keep && result == CUDA_SUCCESS) {
    quarantine_.add({allocation}, extent_of(allocation));
  } else {
    const bool may_reserve = allocation.guard_page != 0 && quarantine_.could_hold(0);
    if (!may_reserve) forget(allocation);
    result = driver().free(allocation.base());
    remove_guard_page(allocation);
    if (may_reserve && reserve_at(allocation.base(), extent_of(allocation))) {
      quarantine_.add({allocation, nullptr, true}, 0);
    } else if (may_reserve) {
      forget(allocation);
    }
  }
  evict(false, false);
  return result;
}

CUresult Heap::free(const char* call, uint64_t address, std::optional<CUstream> stream,
                    const std::function<CUresult(uint64_t)>& give_back) {
  const uint32_t stack = checker_.stacks.here();
  std::optional<Allocation> freed;
  bool is_tracked = false;
  {
    const auto registry = checker_.registry();
    Allocation* found = registry->outer_at(address);
    is_tracked = found != nullptr && found->memory <= Memory::kPooled;
    if (is_tracked && found->address == address && found->died == 0) {
      freed = *found;
      registry->free(*found, stack, true);
    }
  }
  if (freed) {
    const TrackedCall tracked;
    return stream ? free_in_order(*freed, *stream) : free_now(*freed);
  }
  const CUresult result = is_tracked ? CUDA_ERROR_INVALID_VALUE : give_back(address);
  if (result == CUDA_ERROR_INVALID_VALUE) checker_.report_bad_free(call, address);
  return result;
}

bool Heap::has_context(const Allocation& allocation) {
  const std::lock_guard lock(contexts_mutex_);
  return context_ids_[allocation.context] == allocation.context_id;
}

bool Heap::context_was_replaced() {
  thread_local uint64_t last_id = 0;
  const uint64_t id = driver().context_id();
  if (id == 0 || std::exchange(last_id, id) == id) return false;
  void* const context = driver().context();
  const std::lock_guard lock(contexts_mutex_);
  const uint64_t before = std::exchange(context_ids_[context], id);
  return before != 0 && before != id;
}

void Heap::sweep(CUcontext context, bool is_replaced) {
  if (!is_replaced) {
    const std::lock_guard lock(contexts_mutex_);
    context_ids_.erase(context);
  }
  const auto registry = checker_.registry();
  auto& outers = registry->outers();
  for (auto next = outers.begin(); next != outers.end();) {
    Allocation& each = (next++)->second;
    // Pools and mappings belong to the device.
    if (each.context != context || each.memory == Memory::kPooled) continue;
    if (each.died == 0) registry->free(each, 0, true, MemoryAction::kAbandon);
    registry->drop(each);
  }
}

}  // namespace igt::mem
