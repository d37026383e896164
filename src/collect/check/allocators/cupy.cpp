// CuPy's pools. They can be reached only from Python, so cupy_pool.py does that.
#include <dlfcn.h>
#include <fmt/core.h>

#include "base/strings.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"
#include "collect/runtime/embedded.h"
#include "collect/runtime/interpreter.h"

IGT_EMBED_FILE(igt_cupy_pool);

namespace igt::mem {
namespace {

void add(uint64_t address, uint64_t bytes, uint64_t all_bytes, void* stream) {
  Allocation array{address, bytes};
  array.memory = Memory::kTensor;
  array.after = all_bytes - bytes;
  array.stream = stream;
  array.zones = Allocation::kMarkOnStream;
  add_block(array, "CuPy arrays");
}

void remove(uint64_t address) { remove_block(address, nullptr); }

void give_up() {
  guarded([] {
    if (Checker* checker = Checker::get()) {
      checker->withhold_verdict(
          "igt does not know this release of CuPy, so overruns inside its pool go unseen. Call "
          "cupy.cuda.set_allocator(None) to have them checked");
    }
  });
}

}  // namespace

void on_python_extension(void* entry) {
  static std::atomic<bool> tried = false;
  Dl_info place{};
  if (tried || dladdr(entry, &place) == 0 || !contains(place.dli_fname, "/cupy/") ||
      tried.exchange(true)) {
    return;
  }
  guarded([] {
    const Checker* checker = Checker::get();
    if (checker == nullptr) return;
    const auto number = [](auto* function) { return reinterpret_cast<uint64_t>(function); };
    if (!run_python(fmt::format("{}\ninstall({}, {}, {}, {})", igt_cupy_pool,
                                checker->settings.red_zone_bytes, number(add), number(remove),
                                number(give_up)))) {
      give_up();
    }
  });
}

}  // namespace igt::mem
