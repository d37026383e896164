// Preloaded into every process of the program. It tells the collector, if one is there, about the
// moments that only a preloaded library can see. It uses nothing but libc.
#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <initializer_list>

#include "collect/common/entry_points.h"

extern "C" {
__attribute__((visibility("default"))) igt::ShimState igt_shim_state;
}

namespace {

struct Libc {
  decltype(&::_exit) exit;
  decltype(&::execve) execve;
  decltype(&::execvpe) execvpe;
  decltype(&::fexecve) fexecve;
} libc;

// At load time, because dlsym is not safe after vfork or in a signal handler.
__attribute__((constructor)) void find_libc() {
  if (libc.exit != nullptr) return;
  libc.execve = reinterpret_cast<decltype(libc.execve)>(dlsym(RTLD_NEXT, "execve"));
  libc.execvpe = reinterpret_cast<decltype(libc.execvpe)>(dlsym(RTLD_NEXT, "execvpe"));
  libc.fexecve = reinterpret_cast<decltype(libc.fexecve)>(dlsym(RTLD_NEXT, "fexecve"));
  libc.exit = reinterpret_cast<decltype(libc.exit)>(dlsym(RTLD_NEXT, "_exit"));
}

template <class Exec>
int around_exec(const char* path, Exec exec) {
  find_libc();
  const igt::ShimHooks* hooks = igt_shim_state.hooks;
  // Python and shells try each folder of PATH in turn; only the try that can work counts.
  const bool hopeless = path != nullptr && std::strchr(path, '/') != nullptr && hooks != nullptr &&
                        access(path, F_OK) != 0;
  if (hooks == nullptr || hopeless) return exec();
  hooks->before_leaving();
  const int result = exec();
  const int saved_errno = errno;
  hooks->after_failed_exec();
  errno = saved_errno;
  return result;
}

// Gathers the arguments of the execl family and leaves `rest` after their closing null.
template <class Exec>
int with_argument_list(const char* first, va_list& rest, Exec exec) {
  size_t count = 1;
  va_list counting;
  va_copy(counting, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);
  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, char*);
  return exec(words);
}

// The caller may have been loaded with a CUPTI of its own, which RTLD_NEXT does not see.
void* cupti_function(const char* name, void* caller) {
  void* function = dlsym(RTLD_NEXT, name);
  Dl_info info;
  if (function == nullptr && dladdr(caller, &info) != 0) {
    if (void* library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
      function = dlsym(library, name);
      dlclose(library);
    }
  }
  // After a tail call the return address is in some other library.
  for (const char* cupti : {"libcupti.so.13", "libcupti.so.12", "libcupti.so"}) {
    void* library = function == nullptr ? dlopen(cupti, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library != nullptr) function = dlsym(library, name);
  }
  return function;
}

template <class... Pointer>
int call_cupti(const char* name, void* caller, Pointer... arguments) {
  if (const igt::ShimHooks* hooks = igt_shim_state.hooks) hooks->other_profiler_started();
  constexpr int kNotInitialized = 15;
  auto* function = reinterpret_cast<int (*)(Pointer...)>(cupti_function(name, caller));
  return function != nullptr ? function(arguments...) : kNotInitialized;
}

}  // namespace

// These replace libc's functions, so libc's headers choose their names and signatures.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
IGT_EXPORT void _exit(int status) {
  find_libc();
  if (const igt::ShimHooks* hooks = igt_shim_state.hooks) hooks->before_leaving();
  libc.exit(status);
  __builtin_unreachable();
}

IGT_EXPORT void _Exit(int status) noexcept { _exit(status); }

IGT_EXPORT int execve(const char* path, char* const* words, char* const* variables) noexcept {
  return around_exec(path, [&] { return libc.execve(path, words, variables); });
}

IGT_EXPORT int execvpe(const char* file, char* const* words, char* const* variables) noexcept {
  return around_exec(file, [&] { return libc.execvpe(file, words, variables); });
}

IGT_EXPORT int fexecve(int fd, char* const* words, char* const* variables) noexcept {
  return around_exec(nullptr, [&] { return libc.fexecve(fd, words, variables); });
}

IGT_EXPORT int execv(const char* path, char* const* words) noexcept {
  return execve(path, words, environ);
}

IGT_EXPORT int execvp(const char* file, char* const* words) noexcept {
  return execvpe(file, words, environ);
}

IGT_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_argument_list(first, rest, [&](char** all) { return execv(path, all); });
  va_end(rest);
  return result;
}

IGT_EXPORT int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_argument_list(first, rest, [&](char** all) { return execvp(file, all); });
  va_end(rest);
  return result;
}

IGT_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_argument_list(
      first, rest, [&](char** all) { return execve(path, all, va_arg(rest, char* const*)); });
  va_end(rest);
  return result;
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

// CUPTI serves one profiler and does not tell it when another knocks. The collector calls CUPTI
// through its own handle, so whoever arrives here is someone else, such as torch.profiler.
IGT_EXPORT int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return call_cupti(__func__, __builtin_return_address(0), subscriber, callback, data);
}

IGT_EXPORT int cuptiSubscribe_v2(void* subscriber, void* callback, void* data, void* options) {
  return call_cupti(__func__, __builtin_return_address(0), subscriber, callback, data, options);
}

IGT_EXPORT int cuptiActivityRegisterCallbacks(void* requested, void* completed) {
  igt_shim_state.other_profiler_has_buffers = true;
  return call_cupti(__func__, __builtin_return_address(0), requested, completed);
}
