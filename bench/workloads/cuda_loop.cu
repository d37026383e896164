// Launches an empty kernel as fast as one thread can. Usage: cuda_loop FOLDER
#include <cstdio>
#include <cstdlib>

#include "turns.h"

__global__ void empty() {}

int main(int count, char** words) {
  if (count != 2) return 2;
  take_turns(words[1], [](int64_t launches) {
    for (int64_t i = 0; i < launches; ++i) empty<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess || cudaPeekAtLastError() != cudaSuccess) {
      std::fprintf(stderr, "cuda_loop: %s\n", cudaGetErrorString(cudaGetLastError()));
      std::exit(1);
    }
  });
}
