// PyTorch's caching allocator. It tells its own profiler of each tensor, and igt listens in. It
// packs tensors with no gap, so igt also adds a red zone to every request.
#include <dlfcn.h>

#include <typeinfo>

#include "base/file.h"
#include "base/library.h"
#include "base/strings.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"
#include "collect/runtime/rebind.h"
#include "collect/runtime/torch_allocator.h"

namespace igt::mem {
namespace {

using torch_allocator::kFailure, torch_allocator::kLibrary, torch_allocator::kUsage,
    torch_allocator::TorchDevice;

constexpr const char* kTensorsName = "PyTorch tensors";
constexpr const char* kAllocator = "_ZN3c104cuda20CUDACachingAllocator9allocatorE";
constexpr const char* kCurrentStream = "_ZN3c104cuda20getCurrentCUDAStreamEa";
constexpr const char* kStreamHandle = "_ZNK3c104cuda10CUDAStream6streamEv";
constexpr size_t kAllocateSlot = 2;  // after the two destructors

// Stand-ins for PyTorch's types, which are passed and returned in the same way.
struct TorchStream {
  TorchDevice device;
  int64_t id;
};
struct DataPointer {
  std::array<void*, 4> words;
};

struct Torch {
  DataPointer (*allocate)(void* allocator, size_t bytes);
  torch_allocator::Usage* report_usage;
  torch_allocator::Failure* report_failure;
  TorchStream (*current_stream)(int8_t device);
  void* (*stream_handle)(const TorchStream*);
  uint32_t red_zone;
} torch;

// The request in progress on this thread.
thread_local struct {
  size_t bytes;
  void* stream;
} request;

// PyTorch's exception for being out of memory passes through, so nothing here has a destructor.
// The result is made in the caller's place, as it must be, and never copied.
DataPointer allocate_tensor(void* allocator, size_t bytes) {
  if (bytes == 0 || bytes >= kSaneBytes) return torch.allocate(allocator, bytes);
  const TorchStream stream = torch.current_stream(-1);
  request = {bytes, torch.stream_handle(&stream)};
  in_allocator = true;
  return torch.allocate(allocator, bytes + torch.red_zone);
}

void report_usage(void* address, int64_t change, size_t allocated, size_t reserved,
                  TorchDevice device) {
  torch.report_usage(address, change, allocated, reserved, device);
  if (change < 0) return remove_block(reinterpret_cast<uint64_t>(address), nullptr);
  const auto [bytes, stream] = std::exchange(request, {});
  in_allocator = false;
  Allocation tensor;
  tensor.memory = Memory::kTensor;
  tensor.address = reinterpret_cast<uint64_t>(address);
  tensor.bytes = static_cast<uint64_t>(change);  // all of it, for raw_alloc
  if (bytes > 0 && bytes + torch.red_zone <= tensor.bytes) {
    tensor.after = tensor.bytes - bytes;
    tensor.bytes = bytes;
    tensor.stream = stream;
    tensor.zones = Allocation::kMarkOnStream;
  }
  add_block(tensor, kTensorsName);
}

void report_failure(int64_t bytes, size_t allocated, size_t reserved, TorchDevice device) {
  torch.report_failure(bytes, allocated, reserved, device);
  const size_t asked = std::exchange(request, {}).bytes;
  in_allocator = false;
  guarded([&] {
    if (Checker* checker = Checker::get()) {
      checker->announce_failure(asked > 0 ? asked : static_cast<uint64_t>(bytes),
                                checker->stream.name_id(kTensorsName), "torch.OutOfMemoryError",
                                Memory::kTensor);
    }
  });
}

template <class Function>
bool resolve(const Library& library, const char* symbol, Function*& function) {
  return (function = library.find<Function>(symbol)) != nullptr;
}

// Returns false where this PyTorch is not as igt knows it.
bool hook(const Library& library) {
  auto* const* allocator = library.find<void**>(kAllocator);
  if (allocator == nullptr || *allocator == nullptr) return false;
  auto** const methods = static_cast<void**>(**allocator);
  // The other allocators get each tensor from the driver, where igt sees it.
  if (!contains(static_cast<const std::type_info*>(methods[-1])->name(), "NativeCaching"))
    return true;
  torch.allocate = reinterpret_cast<decltype(torch.allocate)>(methods[kAllocateSlot]);
  return resolve(library, kUsage, torch.report_usage) &&
         resolve(library, kFailure, torch.report_failure) &&
         resolve(library, kCurrentStream, torch.current_stream) &&
         resolve(library, kStreamHandle, torch.stream_handle) &&
         rebind(kFailure, reinterpret_cast<void*>(report_failure), kLibrary) > 0 &&
         rebind(kUsage, reinterpret_cast<void*>(report_usage), kLibrary) > 0 &&
         overwrite(&methods[kAllocateSlot], reinterpret_cast<void*>(allocate_tensor));
}

}  // namespace

void hook_pytorch() {
  static std::atomic<bool> tried = false;
  Checker* checker = Checker::get();
  // With no cache, each tensor comes from the driver.
  const std::string uncached = environment_value("PYTORCH_NO_CUDA_MEMORY_CACHING");
  if (checker == nullptr || tried || (!uncached.empty() && uncached != "0")) return;
  for (const std::string& path : loaded_libraries()) {
    if (file_name(path) != kLibrary || tried.exchange(true)) continue;
    torch.red_zone = checker->settings.red_zone_bytes;
    if (hook(Library(path, RTLD_NOLOAD))) return;
    checker->withhold_verdict(
        "igt does not know this release of PyTorch, so overruns from one tensor into the next go "
        "unseen. Set PYTORCH_NO_CUDA_MEMORY_CACHING=1 to have them checked");
  }
}

}  // namespace igt::mem
