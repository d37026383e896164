// CuPy's pools. They can be reached only from Python, so cupy_pool.py does that.
#include <dlfcn.h>
#include <fmt/core.h>

#include "base/strings.h"
#include "collect/check/allocators/allocators.h"
#include "collect/check/checker.h"
#include "collect/check/embedded.h"
#include "collect/runtime/interpreter.h"

IGT_EMBED_FILE(igt_cupy_pool);

namespace igt::mem {
namespace {

constexpr int kFileInput = 257;  // Python's Py_file_input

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

// In a namespace of its own, which is kept. The program never hears of an exception.
bool run(const std::string& source) {
  auto* const new_dictionary = python_function<void*()>("PyDict_New");
  auto* const run_string =
      python_function<void*(const char*, int, void*, void*, void*)>("PyRun_StringFlags");
  auto* const clear_error = python_function<void()>("PyErr_Clear");
  if (new_dictionary == nullptr || run_string == nullptr || clear_error == nullptr) return false;
  void* const names = new_dictionary();
  const bool ran =
      names != nullptr && run_string(source.c_str(), kFileInput, names, names, nullptr) != nullptr;
  if (!ran) clear_error();
  return ran;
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
    if (!run(fmt::format("{}\ninstall({}, {}, {}, {})", igt_cupy_pool,
                         checker->settings.red_zone_bytes, number(add), number(remove),
                         number(give_up)))) {
      give_up();
    }
  });
}

}  // namespace igt::mem
