// Never run: cubin_test.cpp reads its code. It finds a line by the comment at its end.

__device__ __forceinline__ void put(double* to, double value) {
  to[threadIdx.x] = value;  // stores
}

extern "C" __global__ void convert(const float* from, double* to, int* total, int step) {
  const float value = from[blockIdx.x * step + threadIdx.x];  // loads
  put(to + blockIdx.x, value);                                // calls
  atomicAdd(total + threadIdx.x, step);                       // adds
}
