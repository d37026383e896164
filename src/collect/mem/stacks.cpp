#include "collect/mem/stacks.h"

#include <link.h>
#include <unwind.h>

#include "base/process.h"
#include "base/strings.h"

namespace igt::mem {
namespace {

constexpr size_t kImagePieceBytes = 32 << 10;
#if defined(__x86_64__)
constexpr bool kReturnAddressEndsFrame = true;
#else
constexpr bool kReturnAddressEndsFrame = false;
#endif

struct Module {
  std::string path;
  uint64_t bias = 0, begin = 0, end = 0;  // of the segment
  bool has(uint64_t address) const { return address >= begin && address < end; }
};

// Calls `visit(library, segment)` for the segment that has the address. dladdr would search the
// symbols too, which takes milliseconds in a large library.
template <class Visit>
void visit_segment_at(uint64_t address, Visit visit) {
  std::pair search(address, visit);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        for (int i = 0; i < info->dlpi_phnum; ++i) {
          const auto& segment = info->dlpi_phdr[i];
          const uint64_t begin = info->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || wanted - begin >= segment.p_memsz) continue;
          found(*info, segment);
          return 1;
        }
        return 0;
      },
      &search);
}

Module module_at(uint64_t address) {
  Module module;
  visit_segment_at(address, [&](const dl_phdr_info& library, const auto& segment) {
    const uint64_t begin = library.dlpi_addr + segment.p_vaddr;
    module = {library.dlpi_name, library.dlpi_addr, begin, begin + segment.p_memsz};
  });
  if (module.end != 0 && module.path.empty()) module.path = own_executable();
  if (module.end != 0 && module.path[0] != '/') module.path = real_path(module.path);
  return module;
}

struct Trace {
  std::array<uint64_t, StackMessage::kDepthLimit> addresses{};
  size_t depth = 0;
  uint64_t from = 0;  // frames before this one are skipped
  // Where each frame's return address is, igt's own frames' too. Only on x86 is that known.
  std::vector<StackMemo::Slot> slots;
  bool has_all_slots = kReturnAddressEndsFrame;
};

// Each address is inside its instruction.
Trace unwind(uint64_t from) {
  static const Module own = module_at(reinterpret_cast<uint64_t>(&module_at));
  Trace trace;
  trace.from = from;
  trace.slots.reserve(2 * StackMessage::kDepthLimit);  // so that the callback cannot throw
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        Trace& found = *static_cast<Trace*>(data);
        int interrupted = 0;
        const uint64_t pc = _Unwind_GetIPInfo(context, &interrupted);
        found.has_all_slots &= interrupted == 0 && found.slots.size() < found.slots.capacity();
        if (found.has_all_slots && pc != 0) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr)
          found.slots.push_back({reinterpret_cast<uint64_t*>(_Unwind_GetCFA(context)) - 1, pc});
        }
        if (pc == found.from) found.from = 0;
        if (pc != 0 && found.from == 0 && !own.has(pc)) {
          found.addresses[found.depth++] = interrupted != 0 ? pc : pc - 1;
        }
        return found.depth < found.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &trace);
  return trace;
}

// PoCL keeps a kernel NAME as …/NAME/VARIANT/NAME.so.
std::string_view pocl_kernel_in(std::string_view path) {
  std::array<std::string_view, 3> parts;  // from the end
  for (std::string_view& part : parts) {
    part = path.substr(path.rfind('/') + 1);
    path.remove_suffix(std::min(part.size() + 1, path.size()));
  }
  const std::string_view name = parts[2];
  return starts_with(parts[0], name) && parts[0].substr(name.size()) == ".so" ? name : "";
}

}  // namespace

uint32_t Stacks::code_id(CodeMessage::Kind kind, const std::string& name, uint32_t image) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = codes_.emplace(std::pair(name, image), codes_.size() + 1);
  if (is_new) {
    ring_.write(Message::kCode, CodeMessage{entry->second, image, kind},
                std::string_view(name).substr(0, kTextLimit));
  }
  return entry->second;
}

uint32_t Stacks::stack_id(const std::vector<RawFrame>& frames) {
  const std::string bytes(reinterpret_cast<const char*>(frames.data()),
                          std::min(frames.size(), StackMessage::kDepthLimit) * sizeof(RawFrame));
  const std::lock_guard lock(mutex_);
  if (const auto known = by_frames_.find(bytes); known != by_frames_.end()) return known->second;
  const auto id = static_cast<uint32_t>(by_frames_.size() + 1);
  if (frames.empty() || id >= StackMessage::kIdLimit) return 0;
  ring_.write(Message::kStack, StackMessage{id}, bytes);
  return by_frames_[bytes] = id;
}

uint32_t Stacks::send_image(std::string_view cubin) {
  const uint32_t id = ++images_;
  for (size_t at = 0; at < cubin.size(); at += kImagePieceBytes) {
    ring_.write(Message::kImage, ImageMessage{id}, cubin.substr(at, kImagePieceBytes));
  }
  return id;
}

__attribute__((noinline)) uint32_t Stacks::here() {
  const void* const frame = __builtin_frame_address(0);
  std::unique_lock lock(mutex_);
  if (const uint32_t known = memo_.find(frame)) return known;
  lock.unlock();
  Trace trace = unwind(0);
  const uint32_t id = id_of_addresses(trace.addresses.data(), trace.depth);
  auto& slots = trace.slots;
  slots.erase(slots.begin(), std::find_if(slots.begin(), slots.end(),
                                          [&](const auto& slot) { return slot.place > frame; }));
  lock.lock();
  if (id != 0 && trace.has_all_slots && !slots.empty()) memo_.add(frame, slots, id);
  return id;
}

uint32_t Stacks::id_of_addresses(const uint64_t* addresses, size_t depth) {
  const std::string key(reinterpret_cast<const char*>(addresses), depth * sizeof(uint64_t));
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = by_addresses_.find(key); known != by_addresses_.end()) {
      return known->second;
    }
    if (by_addresses_.size() >= StackMessage::kIdLimit) return 0;
  }
  std::vector<RawFrame> frames;
  Module module;
  for (size_t i = 0; i < depth; ++i) {
    const uint64_t address = addresses[i];
    if (!module.has(address)) module = module_at(address);
    if (module.path.empty()) continue;
    frames.push_back({code_id(CodeMessage::kHost, module.path), 0, address - module.bias});
  }
  const uint32_t id = stack_id(frames);
  const std::lock_guard lock(mutex_);
  return by_addresses_[key] = id;
}

bool Stacks::is_in_kernel(uint64_t pc) {
  bool found = false;
  visit_segment_at(pc, [&](const dl_phdr_info& library, const auto& /*segment*/) {
    found = !pocl_kernel_in(library.dlpi_name).empty();
  });
  return found;
}

Stacks::Interrupted Stacks::interrupted_at(uint64_t pc) {
  Trace trace = unwind(pc);
  if (trace.depth == 0) trace.addresses[trace.depth++] = pc;
  std::vector<RawFrame> of_kernel, of_host;
  std::string kernel;
  for (size_t i = 0; i < trace.depth; ++i) {
    const Module module = module_at(trace.addresses[i]);
    const std::string_view name = pocl_kernel_in(module.path);
    const auto kind = name.empty() ? CodeMessage::kHost : CodeMessage::kOpenClKernel;
    (name.empty() ? of_host : of_kernel)
        .push_back({code_id(kind, module.path), 0, trace.addresses[i] - module.bias});
    if (!name.empty()) kernel = name;
  }
  return {stack_id(kernel.empty() ? of_host : of_kernel), kernel};
}

}  // namespace igt::mem
