#pragma once

#include <pthread.h>

#include <csignal>

namespace igt {

// Runs `owner.run()` on a detached thread, to which the program's signals are never delivered.
template <class Owner>
bool start_thread(Owner& owner) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const auto body = [](void* self) -> void* {
    static_cast<Owner*>(self)->run();
    return nullptr;
  };
  const bool started = pthread_create(&thread, nullptr, body, &owner) == 0;
  if (started) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace igt
