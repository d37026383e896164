// cuda_kernels LIVE_ALLOCATIONS FOLDER: the kernels of CUDA_KERNELS in bench/mem_cost.py, each of
// about 100 µs or more on an H100. It leaves a hash of what each computes in FOLDER/results,
// unless IGT_BENCH_COLD is set, for a tool that is too slow to run each twice.
#include <mma.h>

#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <functional>
#include <vector>

#include "kernel_turns.h"

namespace {

constexpr size_t kCount = size_t{1} << 26;
constexpr int kImageSide = 4096, kMatrixSide = 1024, kTile = 16, kStride = 4;
constexpr int kBodies = 1 << 14, kRows = 1 << 20, kRowLength = 16, kNodes = 1 << 20, kLinks = 64;

struct Node {
  Node* next[2];
  float key;
};

__device__ size_t place() { return blockIdx.x * size_t{blockDim.x} + threadIdx.x; }

__device__ unsigned scrambled(size_t number) {
  number = (number ^ number >> 13) * 0x9E3779B97F4A7C15;
  return (number ^ number >> 29) * 0xBF58476D1CE4E5B9 >> 32;
}

__global__ void fill(float* data, size_t seed) {
  data[place()] = static_cast<float>(scrambled(place() + seed)) / 0x1p32F;
}

// The nodes lie in two allocations.
__global__ void link_up(Node* even, Node* odd, int* columns) {
  const size_t i = place();
  const auto any = [&](size_t seed) { return scrambled(i + seed * kNodes) % kNodes; };
  const auto node = [&](size_t number) { return (number % 2 == 0 ? even : odd) + number / 2; };
  *node(i) = {{node(any(1)), node(any(2))}, static_cast<float>(any(3)) / kNodes};
  for (size_t k = 0; k < kRowLength; ++k)
    columns[i * kRowLength + k] = static_cast<int>((i + any(k) % 4096) % kRows);
}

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

__global__ void transpose(float* out, const float* in, int side) {
  __shared__ float tile[32][33];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int row = threadIdx.y; row < 32; row += 8)
    tile[row][threadIdx.x] = in[(y + row) * side + x + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8)
    out[(x + row) * side + y + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void histogram(unsigned* counts, const float* values, size_t count) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = place(); i < count; i += size_t{gridDim.x} * blockDim.x)
    atomicAdd(&own[static_cast<int>(values[i] * 255)], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void bodies(float4* forces, const float4* places, int count) {
  extern __shared__ float4 others[];
  const float4 own = places[place()];
  float4 sum{};
  for (int first = 0; first < count; first += blockDim.x) {
    others[threadIdx.x] = places[first + threadIdx.x];
    __syncthreads();
    for (unsigned i = 0; i < blockDim.x; ++i) {
      const float x = others[i].x - own.x, y = others[i].y - own.y, z = others[i].z - own.z;
      const float near = rsqrtf(x * x + y * y + z * z + 0.01F);
      const float pull = others[i].w * near * near * near;
      sum = {sum.x + x * pull, sum.y + y * pull, sum.z + z * pull, 0};
    }
    __syncthreads();
  }
  forces[place()] = sum;
}

__global__ void sparse(float* out, const float* values, const int* columns, const float* in,
                       int length) {
  float sum = 0;
  for (size_t i = place() * length; i < (place() + 1) * length; ++i)
    sum += values[i] * in[columns[i]];
  out[place()] = sum;
}

__global__ void list_walk(float* out, const Node* nodes, int links) {
  const Node* node = nodes + place();
  float sum = 0;
  for (int i = 0; i < links; ++i, node = node->next[0]) sum += node->key;
  out[place()] = sum;
}

__global__ void tree_search(float* out, const Node* nodes, const float* keys, int depth) {
  const Node* node = nodes + blockIdx.x;
  for (int i = 0; i < depth; ++i) node = node->next[keys[place()] < node->key ? 0 : 1];
  out[place()] = node->key;
}

__global__ void tensor_cores(float* c, const half* a, const half* b, int side) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> of_a;
  fragment<matrix_b, 16, 16, 16, half, col_major> of_b;
  fragment<accumulator, 16, 16, 16, float> sum;
  const size_t row = 16 * (blockIdx.x * 4 + threadIdx.y), column = 16 * blockIdx.y;
  fill_fragment(sum, 0);
  for (int k = 0; k < side; k += 16) {
    load_matrix_sync(of_a, a + row * side + k, side);
    load_matrix_sync(of_b, b + column * side + k, side);
    mma_sync(sum, of_a, of_b, sum);
  }
  store_matrix_sync(c + row * side + column, sum, side, mem_row_major);
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

template <class Element>
Element* as(void* data) {
  return static_cast<Element*>(data);
}

// Each writes to `a`. `more` has the even nodes, the odd ones, the columns and CUB's scratch space.
std::vector<std::function<void()>> kernels_on(float* a, float* b, float* c, float* const* more) {
  fill<<<kCount / 256, 256>>>(b, 0);
  fill<<<kCount / 256, 256>>>(c, kCount);
  link_up<<<kNodes / 256, 256>>>(as<Node>(more[0]), as<Node>(more[1]), as<int>(more[2]));
  const Node* const nodes = as<Node>(more[0]);
  const auto with_cub = [scratch = more[3]](auto run) {
    return [=] {
      size_t bytes = kCount * sizeof(float);
      check(run(scratch, bytes));
    };
  };
  constexpr int kTiles = kMatrixSide / kTile, kAll = kCount;
  return {[=] { streaming<<<kCount / 256, 256>>>(a, b, c); },
          [=] { strided<<<kCount / kStride / 256, 256>>>(a, b); },
          [=] { stencil<<<dim3(kImageSide / 32, kImageSide / 8), dim3(32, 8)>>>(a, b); },
          [=] { matrix<<<dim3(kTiles, kTiles), dim3(kTile, kTile)>>>(a, b, c); },
          [=] { transpose<<<dim3(256, 256), dim3(32, 8)>>>(a, b, 8192); },
          [=] { histogram<<<2048, 256>>>(as<unsigned>(a), b, kCount); },
          [=] { bodies<<<kBodies / 128, 128, 2048>>>(as<float4>(a), as<float4>(b), kBodies); },
          [=] { sparse<<<kRows / 256, 256>>>(a, b, as<int>(more[2]), c, kRowLength); },
          [=] { list_walk<<<1024, 256>>>(a, nodes, kLinks); },
          [=] { tree_search<<<8192, 256>>>(a, nodes, b, 20); },
          [=] { tensor_cores<<<dim3(32, 128), dim3(32, 4)>>>(a, as<half>(b), as<half>(c), 2048); },
          with_cub([=](void* scratch, size_t& bytes) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, b, a, kAll / 8);
          }),
          with_cub([=](void* scratch, size_t& bytes) {
            return cub::DeviceScan::InclusiveSum(scratch, bytes, as<unsigned>(b), as<unsigned>(a),
                                                 kAll);
          }),
          with_cub([=](void* scratch, size_t& bytes) {
            return cub::DeviceReduce::Sum(scratch, bytes, b, a, kAll);
          })};
}

uint64_t hash_of_result(const std::function<void()>& kernel, float* result) {
  std::vector<uint32_t> words(kCount / 64);
  check(cudaMemset(result, 0, words.size() * sizeof words[0]));
  kernel();
  check(cudaMemcpy(words.data(), result, words.size() * sizeof words[0], cudaMemcpyDeviceToHost));
  uint64_t hash = 0;
  for (const uint32_t word : words) hash = hash * 1'000'003 + word;
  return hash;
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  constexpr size_t kLarge = 7;
  std::vector<float*> live(std::max<size_t>(kLarge, std::strtoul(words[1], nullptr, 10))), large;
  // The large ones come among the rest, so that no order of search finds them at once.
  const size_t gap = live.size() / kLarge;
  for (size_t i = 0; i < live.size(); ++i) {
    const bool is_large = i % gap == gap / 2 && large.size() < kLarge;
    check(cudaMalloc(&live[i], is_large ? kCount * sizeof(float) : 1000));
    if (is_large) large.push_back(live[i]);
  }
  const auto kernels = kernels_on(large[0], large[1], large[2], &large[3]);
  std::ofstream results(std::string(words[2]) + "/results");
  for (size_t i = 0; i < kernels.size() && std::getenv("IGT_BENCH_COLD") == nullptr; ++i)
    results << hash_of_result(kernels[i], large[0]) << std::endl;
  take_kernel_turns(words[2], [&](int64_t kernel, int64_t launches) {
    for (int64_t i = 0; i < launches; ++i) kernels.at(kernel)();
    check(cudaDeviceSynchronize());
  });
  for (float* each : live) check(cudaFree(each));
}
