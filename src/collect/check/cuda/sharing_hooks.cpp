// Memory that comes from elsewhere or goes elsewhere, and the questions whose answers would give
// igt's padding away.
#include "collect/check/cuda/hooks.h"

namespace igt::mem::hooks {
namespace {

// An IPC handle stands for all that the driver allocated. Where igt has padded that in front, this
// is at its start, to tell the importer where the program's part is.
struct Signpost {
  static constexpr std::array<uint64_t, 2> kSignature{0x6d656d2d74676921, 0x9e3779b97f4a7c15};
  std::array<uint64_t, 2> signature;
  uint64_t before, bytes;
};

// On igt's own terms: no stream of the program's is waited for.
template <class Transfer>
bool transfer(Transfer start) {
  const OwnCalls own;
  CUstream stream = nullptr;
  if (driver().create_stream(&stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return false;
  const bool done =
      start(stream) == CUDA_SUCCESS && driver().wait_for_stream(stream) == CUDA_SUCCESS;
  driver().destroy_stream(stream);
  return done;
}

std::optional<Allocation> padded_at(const Call& call, uint64_t address) {
  const auto registry = call.cuda.checker.registry();
  const Allocation* found = registry->outer_at(address);
  if (found == nullptr || found->before + found->after == 0) return std::nullopt;
  return *found;
}

void add_foreign(const Call& call, uint64_t address, uint64_t bytes) {
  add_untracked(call.cuda.checker, Memory::kForeign, address, bytes, driver().context());
  call.cuda.checker.unchecked(kForeignNote);
}

void amend_attribute(const Allocation& allocation, CUpointer_attribute what, void* value) {
  if (what == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
    std::memcpy(value, &allocation.address, sizeof(uint64_t));
  if (what == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
    std::memcpy(value, &allocation.bytes, sizeof(uint64_t));
}

Pointer as_without_igt(const std::optional<Allocation>& padded, Pointer address) {
  constexpr Pointer kNoMemory = 512;
  return padded && (padded->died != 0 || !padded->holds(address, 1)) ? kNoMemory : address;
}

}  // namespace

Pointer as_without_igt(const Call& call, Pointer address) {
  return as_without_igt(padded_at(call, address), address);
}

// Another process, or a device such as a network card, may now write it unseen.
static void note_export(const Call& call, Pointer address) {
  const auto registry = call.cuda.checker.registry();
  if (Allocation* const outer = registry->outer_at(address)) outer->is_exported = true;
}

CUresult export_from_pool(const Call& call, void* out, Pointer address) {
  note_export(call, address);
  return ask_about(call, out, address);
}

CUresult set_pointer_attribute(const Call& call, const void* value, int what, Pointer address) {
  note_export(call, address);
  return call(value, what, as_without_igt(call, address));
}

// The driver takes only the whole length of an allocation, or 0 for that.
CUresult attach_to_stream(const Call& call, CUstream stream, Pointer address, size_t bytes,
                          unsigned flags) {
  const auto padded = padded_at(call, address);
  const bool is_whole = padded && padded->address == address && padded->bytes == bytes;
  return touch(call, touched::range<>(address, std::max<size_t>(bytes, 1)), call.named(stream),
               [&] { return call(stream, address, is_whole ? size_t{0} : bytes, flags); });
}

CUresult register_host(const Call& call, void* address, size_t bytes, unsigned flags) {
  const TrackedCall tracked;
  const CUresult result = call(address, bytes, flags);
  if (result == CUDA_SUCCESS) {
    add_untracked(call.cuda.checker, Memory::kMapping, reinterpret_cast<uint64_t>(address), bytes,
                  driver().context());
  }
  return result;
}

CUresult unregister_host(const Call& call, void* address) {
  const CUresult result = call(address);
  if (result == CUDA_SUCCESS)
    remove_untracked(call.cuda.checker, Memory::kMapping, reinterpret_cast<uint64_t>(address));
  return result;
}

CUresult export_ipc(const Call& call, CUipcMemHandle* out, Pointer address) {
  note_export(call, address);
  const auto padded = padded_at(call, address);
  const CUresult result = call(out, as_without_igt(padded, address));
  if (result != CUDA_SUCCESS || !padded || padded->before == 0) return result;
  const Signpost signpost{Signpost::kSignature, padded->before, padded->bytes};
  transfer([&](CUstream stream) {
    return driver().upload(padded->base(), &signpost, sizeof signpost, stream);
  });
  call.cuda.checker.stream.note(
      "The program shares memory through CUDA IPC. Under --check guard, a process that opens it "
      "gets the right address only if it runs under igt mem too");
  return result;
}

CUresult open_ipc(const Call& call, Pointer* out, CUipcMemHandle handle, unsigned flags) {
  const TrackedCall tracked;
  const CUresult result = call(out, handle, flags);
  Allocation opened;
  Pointer base = 0;
  size_t bytes = 0;
  if (result != CUDA_SUCCESS || driver().address_range(&base, &bytes, *out) != CUDA_SUCCESS)
    return result;
  Signpost signpost{};
  if (bytes > sizeof signpost && transfer([&](CUstream stream) {
        return driver().download(&signpost, base, sizeof signpost, stream);
      }) &&
      signpost.signature == Signpost::kSignature && signpost.before + signpost.bytes <= bytes) {
    opened.before = signpost.before;
    bytes = signpost.bytes;
  }
  opened.address = *out = base + opened.before;
  opened.bytes = bytes;
  opened.memory = Memory::kForeign;
  opened.context = driver().context();
  call.cuda.checker.registry()->add(opened);
  call.cuda.checker.unchecked(kForeignNote);
  return result;
}

// One handle may be opened several times, so the memory stays valid while the driver knows it.
CUresult close_ipc(const Call& call, Pointer address) {
  const auto padded = padded_at(call, address);
  const CUresult result = call(padded ? padded->base() : address);
  if (result == CUDA_SUCCESS && driver().address_range(nullptr, nullptr, address) != CUDA_SUCCESS) {
    remove_untracked(call.cuda.checker, Memory::kForeign, address);
  }
  return result;
}

CUresult map_graphics(const Call& call, Pointer* out, size_t* bytes, CUgraphicsResource resource) {
  const CUresult result = call(out, bytes, resource);
  if (result == CUDA_SUCCESS && out != nullptr)
    add_foreign(call, *out, bytes != nullptr ? *bytes : 0);
  return result;
}

CUresult map_external(const Call& call, Pointer* out, CUexternalMemory memory,
                      const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* part) {
  const CUresult result = call(out, memory, part);
  if (result == CUDA_SUCCESS) add_foreign(call, *out, part->size);
  return result;
}

CUresult address_range(const Call& call, Pointer* base, size_t* bytes, Pointer address) {
  const auto padded = padded_at(call, address);
  const CUresult result = call(base, bytes, as_without_igt(padded, address));
  if (result != CUDA_SUCCESS || !padded) return result;
  if (base != nullptr) *base = padded->address;
  if (bytes != nullptr) *bytes = padded->bytes;
  return result;
}

CUresult pointer_attribute(const Call& call, void* value, CUpointer_attribute what,
                           Pointer address) {
  const auto padded = padded_at(call, address);
  const CUresult result = call(value, what, as_without_igt(padded, address));
  if (result == CUDA_SUCCESS && padded) amend_attribute(*padded, what, value);
  return result;
}

CUresult pointer_attributes(const Call& call, unsigned count, CUpointer_attribute* what,
                            void** values, Pointer address) {
  const auto padded = padded_at(call, address);
  const Pointer asked = as_without_igt(padded, address);
  const CUresult result = call(count, what, values, asked);
  for (unsigned i = 0; result == CUDA_SUCCESS && padded && asked == address && i < count; ++i) {
    amend_attribute(*padded, what[i], values[i]);
  }
  return result;
}

}  // namespace igt::mem::hooks
