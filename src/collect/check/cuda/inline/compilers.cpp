#include "collect/check/cuda/inline/compilers.h"

#include <dlfcn.h>

#include <array>
#include <atomic>

#include "base/strings.h"
#include "collect/runtime/rebind.h"
#include "collect/runtime/stream.h"
#include "collect/shim/next_program.h"
#include "format/session_variables.h"

namespace igt {
namespace mem {
namespace {

constexpr const char* kLineOption = "-lineinfo";
constexpr size_t kMostCompilers = 8;

bool asks_for_lines(std::string_view option) {
  return option == kLineOption || option == "--generate-line-info" || option == "-G" ||
         option == "-g" || option == "--device-debug";
}

// nvrtcCompileProgram and nvJitLinkCreate both have this form.
using Compile = int(void* subject, int count, const char* const* options);

std::array<std::atomic<Compile*>, kMostCompilers> compilers{};

template <size_t Index>
int compile_with_lines(void* subject, int count, const char* const* options) {
  constexpr int kMostOptions = 1024;
  if (count < 0 || count >= kMostOptions || (count > 0 && options == nullptr) ||
      std::any_of(
          options, options + count,
          [](const char* each) { return each == nullptr || asks_for_lines(each); }))
    return compilers[Index].load()(subject, count, options);
  std::array<const char*, kMostOptions> longer{};
  *std::copy_n(options, count, longer.begin()) = kLineOption;
  return compilers[Index].load()(subject, count + 1, longer.data());
}

template <size_t... Index>
constexpr std::array<Compile*, sizeof...(Index)> compiler_stand_ins(
    std::index_sequence<Index...> /*all*/) {
  return {compile_with_lines<Index>...};
}

// For a program that is linked with NVRTC.
__attribute__((constructor)) void hook_linked_compiler() {
  if (!wants_ptx()) return;
  guarded([] {
    constexpr const char* kSymbol = "nvrtcCompileProgram";
    void* const found = dlsym(RTLD_DEFAULT, kSymbol);
    if (found == nullptr) dlerror();  // or the program would find igt's failure there
    if (found != nullptr) rebind(kSymbol, in_place_of_compiler(found));
  });
}

}  // namespace

bool wants_ptx() { return std::getenv(kRewritingVariable) != nullptr; }

void* in_place_of_compiler(void* function) {
  constexpr auto kStandIns = compiler_stand_ins(std::make_index_sequence<kMostCompilers>());
  auto* const real = reinterpret_cast<Compile*>(function);
  if (!wants_ptx() || std::count(kStandIns.begin(), kStandIns.end(), real) > 0) return function;
  for (size_t i = 0; i < kMostCompilers; ++i) {
    Compile* taken = nullptr;
    if (compilers[i].compare_exchange_strong(taken, real) || taken == real)
      return reinterpret_cast<void*>(kStandIns[i]);
  }
  return function;
}

}  // namespace mem

// Only XLA, which keeps no cubin, gives --warn-on-spills. What another program builds stays as it
// was.
const char* shim::word_to_add(char* const* words) {
  if (words[0] == nullptr || !ends_with(words[0], "ptxas") || !mem::wants_ptx()) return nullptr;
  bool is_of_xla = false;
  for (; *words != nullptr; ++words) {
    if (mem::asks_for_lines(*words)) return nullptr;
    is_of_xla |= std::string_view(*words) == "--warn-on-spills";
  }
  return is_of_xla ? mem::kLineOption : nullptr;
}

}  // namespace igt
