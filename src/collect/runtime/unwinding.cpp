#include "collect/runtime/unwinding.h"

#include <unwind.h>

#include "base/file.h"
#include "base/process.h"

namespace igt {
namespace {

#if defined(__x86_64__)
constexpr bool kReturnAddressEndsFrame = true;
#else
constexpr bool kReturnAddressEndsFrame = false;
#endif

struct Walk : Unwound {
  size_t depth = 0;
  uint64_t from = 0;
  bool has_all_slots = kReturnAddressEndsFrame;
};

}  // namespace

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

Unwound unwind(size_t depth, uint64_t from) {
  static const Module own = module_at(reinterpret_cast<uint64_t>(&module_at));
  Walk walk;
  walk.depth = depth;
  walk.from = from;
  walk.addresses.reserve(depth);  // so that the callback cannot throw
  walk.slots.reserve(2 * depth);
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        Walk& found = *static_cast<Walk*>(data);
        int interrupted = 0;
        const uint64_t pc = _Unwind_GetIPInfo(context, &interrupted);
        found.has_all_slots &= interrupted == 0 && found.slots.size() < found.slots.capacity();
        if (found.has_all_slots && pc != 0) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr)
          found.slots.push_back({reinterpret_cast<uint64_t*>(_Unwind_GetCFA(context)) - 1, pc});
        }
        if (pc == found.from) found.from = 0;
        if (pc != 0 && found.from == 0 && !own.has(pc)) {
          found.addresses.push_back(interrupted != 0 ? pc : pc - 1);
        }
        return found.addresses.size() < found.depth ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  if (!walk.has_all_slots) walk.slots.clear();
  return {std::move(walk.addresses), std::move(walk.slots)};
}

}  // namespace igt
