// cuda_kernels LIVE_ALLOCATIONS FOLDER: a streaming, a strided, a stencil and a matrix kernel, each
// of 100 µs or more on an H200.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "kernel_turns.h"

namespace {

constexpr size_t kCount = size_t{1} << 26;
constexpr int kImageSide = 4096, kMatrixSide = 1024, kTile = 16, kStride = 4;

__device__ size_t place() { return blockIdx.x * size_t{blockDim.x} + threadIdx.x; }

__global__ void streaming(float* a, const float* b, const float* c) {
  a[place()] = b[place()] + 2 * c[place()];
}

__global__ void strided(float* a, const float* b) { a[place() * kStride] = b[place() * kStride]; }

__global__ void stencil(float* out, const float* in) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 2 || y < 2 || x >= kImageSide - 2 || y >= kImageSide - 2) return;
  float sum = 0;
  for (int j = -2; j <= 2; ++j) {
    for (int i = -2; i <= 2; ++i) sum += in[(y + j) * kImageSide + x + i];
  }
  out[y * kImageSide + x] = sum / 25;
}

__global__ void matrix(float* c, const float* a, const float* b) {
  __shared__ float of_a[kTile][kTile], of_b[kTile][kTile];
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < kMatrixSide; k += kTile) {
    of_a[threadIdx.y][threadIdx.x] = a[y * kMatrixSide + k + threadIdx.x];
    of_b[threadIdx.y][threadIdx.x] = b[(k + threadIdx.y) * kMatrixSide + x];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += of_a[threadIdx.y][i] * of_b[i][threadIdx.x];
    __syncthreads();
  }
  c[y * kMatrixSide + x] = sum;
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

void launch(int64_t kernel, float* a, const float* b, const float* c) {
  if (kernel == 0) streaming<<<kCount / 256, 256>>>(a, b, c);
  if (kernel == 1) strided<<<kCount / kStride / 256, 256>>>(a, b);
  if (kernel == 2) stencil<<<dim3(kImageSide / 32, kImageSide / 8), dim3(32, 8)>>>(a, b);
  if (kernel == 3)
    matrix<<<dim3(kMatrixSide / kTile, kMatrixSide / kTile), dim3(kTile, kTile)>>>(a, b, c);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  std::vector<float*> live(std::max(3L, std::strtol(words[1], nullptr, 10)));
  // The large ones come among the rest, so that no order of search finds them at once.
  const size_t third = live.size() / 3;
  for (size_t i = 0; i < live.size(); ++i) {
    const bool large = i % third == third / 2 && i < 3 * third;
    check(cudaMalloc(&live[i], large ? kCount * sizeof(float) : 1000));
    if (large) check(cudaMemset(live[i], 0, kCount * sizeof(float)));
  }
  take_kernel_turns(words[2], [&](int64_t kernel, int64_t launches) {
    for (int64_t i = 0; i < launches; ++i)
      launch(kernel, live[third / 2], live[third + third / 2], live[2 * third + third / 2]);
    check(cudaDeviceSynchronize());
  });
  for (float* each : live) check(cudaFree(each));
}
