// Preloaded into every process of the program. It tells the collector, if one is there, about the
// moments that only a preloaded library can see, and carries igt's variables past a program that
// clears them. It uses nothing but libc.
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "collect/runtime/entry_points.h"
#include "collect/shim/kept.h"
#include "collect/shim/next_program.h"
#include "collect/shim/opencl_watch.h"
#include "format/requests.h"
#include "format/session_address.h"

extern "C" {
__attribute__((visibility("default"))) igt::ShimState igt_shim_state;
}

namespace {

using igt::shim::NextProgram;
using igt::shim::Restoration;

struct Libc {
  decltype(&::_exit) exit;
  decltype(&::execve) execve;
  decltype(&::execvpe) execvpe;
  decltype(&::fexecve) fexecve;
  decltype(&::posix_spawn) posix_spawn, posix_spawnp;
  decltype(&::system) system;
  decltype(&::popen) popen;
  char* (*getenv)(const char*);
} libc;

// Without `version`, an old glibc gives the oldest function of that name.
template <class Function>
void find(Function*& function, const char* name, const char* version = nullptr) {
  void* found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : nullptr;
  function = reinterpret_cast<Function*>(found != nullptr ? found : dlsym(RTLD_NEXT, name));
}

// At load time, because dlsym is not safe after vfork or in a signal handler.
__attribute__((constructor)) void find_libc() {
  if (libc.exit != nullptr) return;
  find(libc.execve, "execve");
  find(libc.execvpe, "execvpe");
  find(libc.fexecve, "fexecve");
  find(libc.posix_spawn, "posix_spawn", "GLIBC_2.15");
  find(libc.posix_spawnp, "posix_spawnp", "GLIBC_2.15");
  find(libc.system, "system");
  find(libc.popen, "popen");
  find(libc.getenv, "getenv");
  find(libc.exit, "_exit");
  dlerror();  // or the program would find igt's failures there
  igt::shim::keep_variables();
}

// Calls `start` with an environment in which the next program loads the shim, where it can.
template <class Start>
auto with_shim(const NextProgram& next, char* const* variables, Start start) {
  constexpr size_t kMostOnStack = 16 << 10;
  find_libc();
  const Restoration restoration(variables);
  if ((!restoration.is_needed() && !next.sets_apart()) || next.is_missing())
    return start(variables);
  const bool is_in_reach = restoration.can_read_libraries();
  if (next.sets_apart() || !is_in_reach)
    igt::tell_recorder(igt::shim::session(), igt::RequestKind::kEscaping, next.name());
  if (!restoration.is_needed() || !is_in_reach || !next.takes_the_shim()) return start(variables);
  const size_t bytes = restoration.bytes();
  if (bytes <= kMostOnStack) return start(restoration.write(alloca(bytes)));
  // The child of vfork leaves this mapped in its parent, so it is only for a huge environment.
  void* buffer = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) return start(variables);
  const auto result = start(restoration.write(buffer));
  munmap(buffer, bytes);
  return result;
}

template <class Exec>
int around_exec(const NextProgram& next, char* const* variables, Exec exec) {
  return with_shim(next, variables, [&](char* const* restored) {
    const igt::ShimHooks* hooks = igt_shim_state.hooks;
    if (hooks == nullptr || next.is_missing()) return exec(restored);
    hooks->before_leaving();
    const int result = exec(restored);
    const int saved_errno = errno;
    hooks->after_failed_exec();
    errno = saved_errno;
    return result;
  });
}

// The actions may change the folder that a relative path starts from, and then nothing is known.
NextProgram spawned(NextProgram next, const posix_spawn_file_actions_t* actions) {
  return actions != nullptr && next.path[0] != '/' && next.is_missing() ? NextProgram{nullptr}
                                                                        : next;
}

// Calls `start` with the words, and one more where the tool wants it.
template <class Start>
int with_added_word(char* const* words, Start start) {
  constexpr size_t kMostWords = 256;
  const char* added = igt::shim::word_to_add != nullptr && words != nullptr
                          ? igt::shim::word_to_add(words)
                          : nullptr;
  size_t count = 0;
  while (added != nullptr && words[count] != nullptr) ++count;
  if (added == nullptr || count + 2 > kMostWords) return start(words);
  std::array<char*, kMostWords> longer{};
  *std::copy_n(words, count, longer.begin()) = const_cast<char*>(added);
  return start(longer.data());
}

void put_quoted(const char* text, FILE* out) {
  std::fputs(" '", out);
  for (; *text != '\0'; ++text) {
    if (*text == '\'') std::fputs("'\\'", out);
    std::fputc(*text, out);
  }
  std::fputc('\'', out);
}

// system and popen start a shell by themselves, with the process's own environment. So that shell
// sets what was restored, and gives way to a second one.
template <class Run>
auto through_shell(const char* command, Run run) {
  return with_shim({"/bin/sh"}, environ, [&](char* const* restored) {
    char* line = nullptr;
    size_t length = 0;
    FILE* out =
        command != nullptr && restored != environ ? open_memstream(&line, &length) : nullptr;
    if (out == nullptr) return run(command);
    std::fputs("export", out);
    for (char* const* own = environ; *restored != nullptr; ++restored) {
      const char* before = own != nullptr && *own != nullptr ? *own++ : nullptr;
      if (*restored != before) put_quoted(*restored, out);
    }
    std::fputs("; exec /bin/sh -c", out);
    put_quoted(command, out);
    std::fputs(" sh", out);
    const auto result = run(std::fclose(out) == 0 ? line : command);
    std::free(line);
    return result;
  });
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

// An allocator may call it before the shim is loaded, when dlsym cannot be used.
IGT_EXPORT char* getenv(const char* name) noexcept {
  igt::shim::notice_opencl_loader(name);
  return igt::shim::value_for(
      name, libc.getenv != nullptr ? libc.getenv(name) : igt::shim::value_in(environ, name));
}

IGT_EXPORT char* secure_getenv(const char* name) noexcept {
  return getauxval(AT_SECURE) != 0 ? nullptr : getenv(name);
}

IGT_EXPORT int execve(const char* path, char* const* words, char* const* variables) noexcept {
  return around_exec({path}, variables, [&](auto all) { return libc.execve(path, words, all); });
}

IGT_EXPORT int execvpe(const char* file, char* const* words, char* const* variables) noexcept {
  return around_exec({file, true}, variables,
                     [&](auto all) { return libc.execvpe(file, words, all); });
}

IGT_EXPORT int fexecve(int fd, char* const* words, char* const* variables) noexcept {
  return around_exec({nullptr, false, fd}, variables,
                     [&](auto all) { return libc.fexecve(fd, words, all); });
}

IGT_EXPORT int execveat(int folder, const char* path, char* const* words, char* const* variables,
                        int flags) noexcept {
  const bool is_plain = folder == AT_FDCWD || path[0] == '/';
  return around_exec({is_plain ? path : nullptr, false, folder}, variables, [&](auto all) {
    return static_cast<int>(syscall(SYS_execveat, folder, path, words, all, flags));
  });
}

IGT_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* options, char* const* words,
                           char* const* variables) {
  return with_shim(spawned({path}, actions), variables, [&](auto all) {
    return with_added_word(
        words, [&](auto more) { return libc.posix_spawn(pid, path, actions, options, more, all); });
  });
}

IGT_EXPORT int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* options, char* const* words,
                            char* const* variables) {
  return with_shim(spawned({file, true}, actions), variables, [&](auto all) {
    return with_added_word(words, [&](auto more) {
      return libc.posix_spawnp(pid, file, actions, options, more, all);
    });
  });
}

IGT_EXPORT int system(const char* command) {
  return through_shell(command, [](const char* line) { return libc.system(line); });
}

IGT_EXPORT FILE* popen(const char* command, const char* mode) {
  return through_shell(command, [&](const char* line) { return libc.popen(line, mode); });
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
