// cuda_cases NAME [NUMBER] runs one small CUDA program whose work is known exactly.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

using Cases = std::map<std::string, void (*)(int number)>;
Cases work_cases();
Cases counter_cases();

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
