// Threads that launch, allocate, load libraries, take signals and wait in every way, each checking
// what it gets. It prints its pid, works until its input ends, and prints "ok" or what went wrong.
// With an argument, it is one thread that waits in epoll.
#include <dlfcn.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>
#include <vector>

#include "opencl_setup.h"

namespace {

std::atomic<bool> ending = false;
std::atomic<int> launched = 0, signals_taken = 0;

void require(bool condition, const char* what) {
  if (condition) return;
  dprintf(STDOUT_FILENO, "wrong: %s, errno %d\n", what, errno);
  _exit(1);
}

void launch_some(const Setup& setup) {
  thread_local cl_command_queue queue = setup.make_queue(CL_QUEUE_PROFILING_ENABLE);
  thread_local cl_kernel kernel = setup.kernel("alpha");
  launch_many(queue, kernel, 10);
  CHECK(clFinish(queue));
  launched += 10;
}

void allocate_and_load() {
  std::vector<std::vector<int>> blocks;
  for (int size = 1; size < 100'000; size *= 3) blocks.emplace_back(size, size);
  void* library = dlopen("libresolv.so.2", RTLD_NOW);
  require(library != nullptr && dlclose(library) == 0, "dlopen");
  for (const auto& block : blocks)
    require(block.back() == static_cast<int>(block.size()), "memory");
}

void wait_in_every_way() {
  static const int events = epoll_create1(0);
  epoll_event event{};
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  require(sigismember(&blocked, SIGUSR2) == 0, "the signal mask");
  require(epoll_wait(events, &event, 1, 3) == 0, "epoll_wait");
  require(poll(nullptr, 0, 3) == 0, "poll");
}

void take_a_signal() {
  const int before = signals_taken;
  require(std::raise(SIGUSR1) == 0 && signals_taken == before + 1, "a signal");
}

int wait_only_in_epoll() {
  const int events = epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  require(epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0, "epoll_ctl");
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  require(epoll_wait(events, &event, 1, -1) == 1, "epoll_wait");
  std::puts("ok");
  return 0;
}

}  // namespace

int main(int count, char** /*words*/) {
  if (count > 1) return wait_only_in_epoll();
  const Setup setup;
  std::signal(SIGUSR1, [](int) { ++signals_taken; });
  const auto launcher = [&] { launch_some(setup); };
  std::vector<std::thread> threads;
  for (const auto& job : std::vector<std::function<void()>>{launcher, launcher, allocate_and_load,
                                                            wait_in_every_way, take_a_signal}) {
    threads.emplace_back([job] {
      for (; !ending; require(usleep(500) == 0, "usleep")) job();
    });
  }
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  char byte = 0;
  require(read(STDIN_FILENO, &byte, 1) >= 0, "read");
  ending = true;
  for (std::thread& thread : threads) thread.join();
  require(setup.counted() == launched && launched > 0, "the count");
  std::puts("ok");
}
