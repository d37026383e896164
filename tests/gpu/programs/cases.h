// cuda_cases NAME [NUMBER] runs one small CUDA program whose work is known exactly.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// The programs are not linked to the driver.
// cuda.h maps many names to versioned ones, so the name is expanded before it is quoted.
#define QUOTED(name) #name
#define DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), QUOTED(name)))

using Cases = std::map<std::string, void (*)(int number)>;
Cases work_cases();
Cases counter_cases();
Cases failure_cases();

inline void check(int result, int line = __builtin_LINE()) {
  if (result == 0) return;
  std::fprintf(stderr, "cuda_cases: error %d at line %d\n", result, line);
  std::exit(1);
}

inline void finish() { check(cudaDeviceSynchronize()); }

__device__ inline void spin_for(long long ns) {
  const auto now = [] {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const long long start = now(); now() - start < ns;) {
  }
}
