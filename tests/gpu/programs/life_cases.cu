// The ways in which a CUDA process starts, marks its work and ends.
#include <cuda_profiler_api.h>
#include <igt/igt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cases.h"

extern "C" {
__global__ void tick(long long ns) { spin_for(ns); }
__global__ void marked(long long ns) { spin_for(ns); }
__global__ void stuck(long long ns) { spin_for(ns); }
__global__ void broken() { __trap(); }
}

namespace {

constexpr long long kMillisecond = 1'000'000;

void ticks(int count) {
  for (int i = 0; i < count; ++i) tick<<<1, 1>>>(0);
  finish();
}

void dies(int signal) {
  ticks(100);
  sleep(1);
  raise(signal);
}

// There is always a kernel in flight. Prints how many had finished a second before the end.
void dies_busy(int kernel_us) {
  const int per_second = 1'000'000 / kernel_us;
  cudaEvent_t done[2];
  for (cudaEvent_t& event : done) check(cudaEventCreate(&event));
  for (int i = 0; i <= 2 * per_second + 1; ++i) {
    tick<<<1, 1>>>(kernel_us * 1000LL);
    check(cudaEventRecord(done[i % 2]));
    if (i > 0) check(cudaEventSynchronize(done[(i - 1) % 2]));
  }
  std::printf("%d\n", per_second);
  std::fflush(stdout);
  raise(SIGKILL);
}

void quick_exit_after(int count) {
  ticks(count);
  _exit(0);
}

void forks(int count) {
  ticks(count);
  if (fork() == 0) _exit(0);
  if (fork() == 0) std::exit(0);
  while (wait(nullptr) > 0) {
  }
  ticks(count);
}

void execs(int count) {
  ticks(count);
  execl("/proc/self/exe", "cuda_cases", "ticks", "7", nullptr);
}

void never_waits(int) {
  ticks(5);
  stuck<<<1, 1>>>(1500 * kMillisecond);
}

void faults(int) {
  ticks(5);
  broken<<<1, 1>>>();
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  std::exit(3);
}

void marks(int) {
  ticks(5);
  igt_prof_begin("first");
  for (int i = 0; i < 3; ++i) marked<<<1, 1>>>(0);
  igt_prof_end();
  ticks(5);
  usleep(1'600'000);  // long enough for igt to switch CUPTI off
  ticks(5);
  check(cudaProfilerStart());
  marked<<<1, 1>>>(1800 * kMillisecond);  // still running when it is switched off again
  check(cudaProfilerStop());
  ticks(5);
}

void exports(int count) {
  ticks(count);
  check(igt_prof_export("so-far.json"));
  ticks(count);
}

// One tick in each of so many twentieths of a second.
void paced(int count) {
  for (int i = 0; i < count; ++i) {
    ticks(1);
    usleep(50'000);
  }
}

}  // namespace

int main(int count, char** words) {
  Cases cases = work_cases();
  cases.merge(counter_cases());
  cases.merge(failure_cases());
  cases.insert({{"ticks", ticks},
                {"dies", dies},
                {"dies-busy", dies_busy},
                {"quick-exit", quick_exit_after},
                {"forks", forks},
                {"execs", execs},
                {"never-waits", never_waits},
                {"faults", faults},
                {"marks", marks},
                {"exports", exports},
                {"paced", paced}});
  if (count < 2 || cases.count(words[1]) == 0) return 2;
  cases[words[1]](count > 2 ? std::stoi(words[2]) : 0);
}
