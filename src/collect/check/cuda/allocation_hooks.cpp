// Memory that has an address.
#include "collect/check/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

// `take(out, bytes)` is the program's call, for another size.
template <class Take>
CUresult allocate_linear(const Call& call, Allocation allocation, Pointer* out, Take take,
                         bool may_pad = true) {
  if (out == nullptr || allocation.bytes == 0) return take(out, allocation.bytes);
  const CUresult result = call.cuda.heap.allocate(allocation, [&](Allocation& padded) {
    if (!may_pad) padded.after = 0;
    Pointer base = 0;
    const CUresult taken = take(&base, padded.before + padded.bytes + padded.after);
    padded.address = base + padded.before;
    return taken;
  });
  if (result == CUDA_SUCCESS) *out = allocation.address;
  return result;
}

Allocation request(Memory memory, size_t bytes) {
  Allocation allocation{0, bytes};
  allocation.memory = memory;
  return allocation;
}

template <class Take>
CUresult allocate_in_order(const Call& call, Pointer* out, size_t bytes, CUstream stream,
                           CUmemoryPool pool, Take take) {
  call.cuda.checker.unchecked(FreeRaces::kLimits);
  if (driver().is_capturing(call.named(stream))) {
    if (bytes == 0 || bytes >= kSaneBytes) return take(out, bytes);
    Allocation own{0, bytes};
    own.after = round_up(bytes, uint64_t{512}) - bytes + call.cuda.checker.settings.red_zone_bytes;
    const CUresult result = take(out, bytes + own.after);
    if (result != CUDA_SUCCESS) return result;
    own.address = *out;
    call.cuda.graphs.on_captured_allocation(own, call.named(stream));
    call.cuda.checker.unchecked(call.cuda.check->sees_nodes()
                                    ? "Leaks of memory that a graph allocates"
                                    : "Leaks of memory that a graph allocates, and its part in "
                                      "the peak");
    return result;
  }
  Allocation allocation = request(Memory::kPooled, bytes);
  allocation.stream = call.named(stream);
  // Red zones could make the program's own allocations overflow such a pool.
  const bool has_limit = call.cuda.heap.has_size_limit(pool);
  if (has_limit)
    call.cuda.checker.unchecked("Overruns into the next allocation of a pool that has a maxSize");
  return allocate_linear(call, allocation, out, take, !has_limit);
}

// With no stream, the memory is free at once.
CUresult free_linear(const Call& call, Pointer address, std::optional<CUstream> stream,
                     const std::function<CUresult(uint64_t)>& give_back) {
  if (address == 0) return give_back(0);
  CudaChecker& cuda = call.cuda;
  const bool is_captured = stream && driver().is_capturing(*stream);
  const auto race = is_captured ? FreeRaces::Suspects() : cuda.free_races.users_of(address, stream);
  const CUresult result = cuda.heap.free(call.name, address, stream, give_back);
  if (result != CUDA_SUCCESS) return result;
  if (is_captured) {
    cuda.graphs.on_captured_free(address, *stream);
  } else if (cuda.check->sees_nodes()) {
    cuda.graphs.on_free(address, 0);
  }
  cuda.free_races.after_free(race, stream);
  return result;
}

}  // namespace

CUresult allocate(const Call& call, Pointer* out, size_t bytes) {
  return allocate_linear(call, request(Memory::kDevice, bytes), out, call);
}

CUresult allocate_managed(const Call& call, Pointer* out, size_t bytes, unsigned flags) {
  return allocate_linear(call, request(Memory::kManaged, bytes), out,
                         [&](Pointer* base, size_t all) { return call(base, all, flags); });
}

CUresult allocate_pitched(const Call& call, Pointer* out, size_t* pitch, size_t width,
                          size_t height, unsigned element) {
  if (out == nullptr || pitch == nullptr || width == 0 || height == 0 ||
      width >= kSaneBytes / height) {
    return call(out, pitch, width, height, element);
  }
  Allocation allocation = request(Memory::kPitched, width * height);
  return call.cuda.heap.allocate(allocation, [&](Allocation& padded) {
    const size_t more_rows = (padded.after + width - 1) / width;
    const CUresult result = call(out, pitch, width, height + more_rows, element);
    if (result != CUDA_SUCCESS) return result;
    padded.address = *out;
    padded.bytes = *pitch * height;
    padded.after = *pitch * more_rows;
    return result;
  });
}

CUresult allocate_on_stream(const Call& call, Pointer* out, size_t bytes, CUstream stream) {
  return allocate_in_order(call, out, bytes, stream, nullptr,
                           [&](Pointer* base, size_t all) { return call(base, all, stream); });
}

CUresult allocate_from_pool(const Call& call, Pointer* out, size_t bytes, CUmemoryPool pool,
                            CUstream stream) {
  return allocate_in_order(call, out, bytes, stream, pool, [&](Pointer* base, size_t all) {
    return call(base, all, pool, stream);
  });
}

CUresult allocate_pinned(const Call& call, void** out, size_t bytes) {
  return allocate_linear(call, request(Memory::kPinned, bytes), reinterpret_cast<Pointer*>(out),
                         call);
}

CUresult allocate_pinned_with(const Call& call, void** out, size_t bytes, unsigned flags) {
  return allocate_linear(call, request(Memory::kPinned, bytes), reinterpret_cast<Pointer*>(out),
                         [&](Pointer* base, size_t all) { return call(base, all, flags); });
}

CUresult free(const Call& call, Pointer address) {
  return free_linear(call, address, std::nullopt, call);
}

CUresult free_on_stream(const Call& call, Pointer address, CUstream stream) {
  return free_linear(call, address, call.named(stream),
                     [&](uint64_t base) { return call(base, stream); });
}

CUresult free_pinned(const Call& call, void* address) {
  Checker& checker = call.cuda.checker;
  const auto number = reinterpret_cast<uint64_t>(address);
  const uint32_t stack = checker.stacks.here();
  {
    const auto registry = checker.registry();
    Allocation* found = registry->outer_at(number);
    if (found != nullptr && found->memory == Memory::kPinned && found->address == number) {
      registry->free(*found, stack, false);
    }
  }
  const CUresult result = call(address);
  if (result == CUDA_ERROR_INVALID_VALUE && number != 0) checker.report_bad_free(call.name, number);
  return result;
}

// The program must find free what it has freed.
CUresult memory_info(const Call& call, size_t* unused, size_t* total) {
  call.cuda.heap.empty_quarantine(false);
  return call(unused, total);
}

CUresult pool_attribute(const Call& call, CUmemoryPool pool, CUmemPool_attribute which, void* out) {
  call.cuda.heap.empty_quarantine(false);
  return call(pool, which, out);
}

CUresult trim_pool(const Call& call, CUmemoryPool pool, size_t kept) {
  call.cuda.heap.empty_quarantine(false);
  return call(pool, kept);
}

CUresult create_pool(const Call& call, CUmemoryPool* out, const CUmemPoolProps* properties) {
  const CUresult result = call(out, properties);
#if CUDA_VERSION >= 12020
  if (result == CUDA_SUCCESS) call.cuda.heap.set_size_limit(*out, properties->maxSize != 0);
#endif
  return result;
}

CUresult destroy_pool(const Call& call, CUmemoryPool pool) {
  call.cuda.heap.empty_quarantine(false);
  return call(pool);
}

}  // namespace igt::mem::hooks
