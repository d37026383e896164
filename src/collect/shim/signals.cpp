// Lets the collector hand over its last records before a signal ends the process. igt's handler
// stands only where the program has the default action, and the program is never shown it.
#include <dlfcn.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "collect/runtime/entry_points.h"

namespace {

using Action = struct sigaction;

std::atomic<const igt::SignalHooks*> hooks = nullptr;

struct Libc {
  int (*sigaction)(int, const Action*, Action*);
  sighandler_t (*signal)(int, sighandler_t);
} libc;

// At load time, because dlsym is not safe after vfork or in a signal handler.
__attribute__((constructor)) void find_libc() {
  if (libc.sigaction != nullptr) return;
  libc.signal = reinterpret_cast<decltype(libc.signal)>(dlsym(RTLD_NEXT, "signal"));
  libc.sigaction = reinterpret_cast<decltype(libc.sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
}

constexpr std::initializer_list<int> kEnding{SIGTERM, SIGINT, SIGHUP};

bool is_watched(int number) {
  for (const int each : kEnding) {
    if (each == number) return hooks != nullptr;
  }
  return false;
}

void on_signal(int number);

Action own_action() {
  Action action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  return action;
}

void on_signal(int number) {
  hooks.load()->before_dying();
  const Action standard{}, own = own_action();
  libc.sigaction(number, &standard, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(raise(number));
  // The first process of a container outlives it.
  libc.sigaction(number, &own, nullptr);
  hooks.load()->after_surviving();
}

}  // namespace

IGT_EXPORT void igt_shim_watch_signals(const igt::SignalHooks* given) {
  find_libc();
  hooks = given;
  for (const int number : kEnding) {
    Action current{};
    const Action own = own_action();
    if (libc.sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
      libc.sigaction(number, &own, nullptr);
  }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
IGT_EXPORT int sigaction(int number, const Action* action, Action* before) noexcept {
  find_libc();
  if (!is_watched(number)) return libc.sigaction(number, action, before);
  const Action own = own_action();
  const bool is_default = action != nullptr && action->sa_handler == SIG_DFL;
  const int result = libc.sigaction(number, is_default ? &own : action, before);
  if (result == 0 && before != nullptr && before->sa_handler == on_signal) *before = {};
  return result;
}

IGT_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  find_libc();
  Action action{}, before{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  if (handler == SIG_ERR || !is_watched(number)) return libc.signal(number, handler);
  return sigaction(number, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
