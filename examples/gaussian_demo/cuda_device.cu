#include <cuda_runtime.h>

#include <stdexcept>

#include "pipeline.h"

__constant__ float gaussian[kTaps];

__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }

// Pixels past an edge repeat the edge.
__device__ float pixel(const float* image, int x, int y, int width, int height) {
  return image[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
}

__global__ void rgb_to_gray(const uchar4* input, float* output, int width, int height) {
  const int x = column(), y = row();
  if (x >= width || y >= height) return;
  const uchar4 color = input[y * width + x];
  output[y * width + x] = (0.299F * color.x + 0.587F * color.y + 0.114F * color.z) / 255;
}

// Every thread reads its whole square from global memory.
__global__ void blur_naive(const float* input, float* output, int width, int height) {
  const int x = column(), y = row();
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int j = 0; j < kTaps; ++j) {
    for (int i = 0; i < kTaps; ++i) {
      sum +=
          gaussian[j] * gaussian[i] * pixel(input, x + i - kRadius, y + j - kRadius, width, height);
    }
  }
  output[y * width + x] = sum;
}

// One direction at a time, from a tile in shared memory.
__global__ void blur_tiled_rows(const float* input, float* output, int width, int height) {
  __shared__ float tile[kTile][kTile + 2 * kRadius];
  const int x = column(), y = row(), left = blockIdx.x * kTile - kRadius;
  for (int i = threadIdx.x; i < kTile + 2 * kRadius; i += kTile) {
    tile[threadIdx.y][i] = pixel(input, left + i, y, width, height);
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kTaps; ++i) sum += gaussian[i] * tile[threadIdx.y][threadIdx.x + i];
  if (x < width && y < height) output[y * width + x] = sum;
}

__global__ void blur_tiled_columns(const float* input, float* output, int width, int height) {
  __shared__ float tile[kTile + 2 * kRadius][kTile];
  const int x = column(), y = row(), top = blockIdx.y * kTile - kRadius;
  for (int j = threadIdx.y; j < kTile + 2 * kRadius; j += kTile) {
    tile[j][threadIdx.x] = pixel(input, x, top + j, width, height);
  }
  __syncthreads();
  float sum = 0;
  for (int j = 0; j < kTaps; ++j) sum += gaussian[j] * tile[threadIdx.y + j][threadIdx.x];
  if (x < width && y < height) output[y * width + x] = sum;
}

__global__ void downsample(const float* input, float* output, int width, int height) {
  const int x = column(), y = row();
  if (x >= width / 2 || y >= height / 2) return;
  const float* corner = input + 2 * y * width + 2 * x;
  output[y * (width / 2) + x] = (corner[0] + corner[1] + corner[width] + corner[width + 1]) / 4;
}

constexpr int kMirrored = kTile * kTile;

__global__ void mirror_in_place(float* image) {
  __shared__ float tile[kMirrored];
  tile[threadIdx.x] = image[column()];
  __syncthreads();
  tile[threadIdx.x] = tile[kMirrored - 1 - threadIdx.x];  // each must read before any writes
  __syncthreads();
  image[column()] = tile[threadIdx.x];
}

__global__ void mirror_half(float* image) {
  __shared__ float half[kMirrored / 2];
  if (threadIdx.x < kMirrored / 2) {
    half[threadIdx.x] = image[column()];
    __syncthreads();  // the other threads go around it
    image[column()] = half[kMirrored / 2 - 1 - threadIdx.x];
  }
  image[column() + gridDim.x * blockDim.x] = 1;
}

namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const Weights& weights) {
    check(cudaMemcpyToSymbol(gaussian, weights.data(), sizeof weights));
  }

  std::string name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    return std::string("CUDA, ") + properties.name;
  }

  // A smaller image stays in the L2 cache, and its kernels take only microseconds.
  int usual_size() const override { return 4096; }

  Buffer allocate(size_t bytes) override {
    Buffer buffer = nullptr;
    check(cudaMalloc(&buffer, bytes));
    return buffer;
  }

  void release(Buffer buffer) override { check(cudaFree(buffer)); }
  void clear(Buffer buffer, size_t bytes) override { check(cudaMemset(buffer, 0, bytes)); }
  void wait() override { check(cudaDeviceSynchronize()); }

  void upload(Buffer to, size_t offset, const void* from, size_t bytes) override {
    check(cudaMemcpy(static_cast<char*>(to) + offset, from, bytes, cudaMemcpyHostToDevice));
  }

  void download(void* to, Buffer from, size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }

  bool launch(const Launch& launch) override {
    const dim3 grid(launch.blocks(launch.width), launch.blocks(launch.height));
    const dim3 block(launch.tile, launch.tile);
    auto* output = static_cast<float*>(launch.output);
    if (launch.stage == Stage::kToGray) {
      const auto* input = static_cast<const uchar4*>(launch.input);
      rgb_to_gray<<<grid, block>>>(input, output, launch.width, launch.height);
    } else {
      const auto kernel = launch.stage == Stage::kBlurNaive     ? blur_naive
                          : launch.stage == Stage::kBlurRows    ? blur_tiled_rows
                          : launch.stage == Stage::kBlurColumns ? blur_tiled_columns
                                                                : downsample;
      const auto* input = static_cast<const float*>(launch.input);
      kernel<<<grid, block>>>(input, output, launch.width, launch.height);
    }
    return cudaGetLastError() == cudaSuccess;
  }

  void mirror(Mistake mistake, Buffer image, int pixels) override {
    const auto kernel = mistake == Mistake::kRace ? mirror_in_place : mirror_half;
    kernel<<<pixels / kMirrored / 2, kMirrored>>>(static_cast<float*>(image));
    wait();
  }
};

}  // namespace

std::unique_ptr<Device> open_cuda(const Weights& weights) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return nullptr;
  return std::make_unique<CudaDevice>(weights);
}
