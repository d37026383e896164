// Kernels' faults. The tests find a faulty line by the comment at its end.
#include <cuda_pipeline.h>
#include <igt/igt.h>

#include "mem_cases.h"

__device__ int sink;
__device__ int table[100];

template <class Element>
__global__ void put(Element* data, long at) {
  data[at + blockIdx.x * blockDim.x + threadIdx.x] = 7;  // put
}

__global__ void get(const int* data, long at) {
  sink = data[at];  // get
}

__global__ void get_four(const int4* data, long at) {
  const int4 four = data[at];  // get_four
  sink = four.x + four.y + four.z + four.w;
}

__global__ void add_one(int* data, long at) {
  atomicAdd(data + at, 1);  // add_one
}

__global__ void copy_one(int* to, const int* from, long at) {
  to[at] = from[at];  // copy_one
}

__global__ void put_through(int** pointer, long at) {
  (*pointer)[at] = 7;  // put_through
}

__global__ void put_in_table(long at) {
  table[at] = 7;  // put_in_table
}

__device__ __forceinline__ void inlined(int* data, long at) {
  data[at] = 7;  // inlined
}

__device__ __noinline__ void called(int* data, long at) {
  inlined(data, at);  // called
  data[0] = 1;
}

__global__ void caller(int* data, long at) {
  called(data, 1);
  called(data, at);  // caller
  data[2] = 2;
}

__global__ void copy_in(const int* data, long at) {
  __shared__ int tile[4];
  __pipeline_memcpy_async(tile, data + at, sizeof(int));  // copy_in
  __pipeline_commit();
  __pipeline_wait_prior(0);
  sink = tile[0];
}

__global__ void put_shared(int at) {
  __shared__ volatile int tile[28];
  tile[at] = 7;  // put_shared
  sink = tile[0];
}

// The pointer is generic: only the run says which memory it is in.
__global__ void put_either(int* data, long at) {
  __shared__ int tile[28];
  volatile int* const either = data != nullptr ? data : tile;
  either[at] = 7;  // put_either
}

__global__ void get_dynamic(int byte) {
  extern __shared__ char dynamic[];
  sink = *reinterpret_cast<volatile int*>(dynamic + byte);  // get_dynamic
}

// Many warps fault at once, each with some of its threads, and must still come back together.
__global__ void get_in_branches(const volatile int* data, long at) {
  int reads = 0;
  for (unsigned i = 0; i < threadIdx.x % 5; ++i) {
    if ((threadIdx.x + i) % 3 == 0) reads += min(data[at + i] | 1U, 1U);  // get_in_branches
  }
  if (__syncthreads_count(reads > 0) > 0) atomicAdd(&sink, reads);
}

__global__ void use_heap(int at, int frees_before, int frees_after) {
  auto* block = static_cast<int*>(malloc(100));  // malloc
  for (int i = 0; i < frees_before; ++i) free(block);
  static_cast<volatile int*>(block)[at] = 7;          // use_heap
  for (int i = 0; i < frees_after; ++i) free(block);  // free
}

namespace {

template <class Element>
void on_new(void (*kernel)(Element*, long), size_t bytes, long at, int blocks = 1,
            int threads = 1) {
  char* data = allocate<char>(bytes);
  kernel<<<blocks, threads>>>(reinterpret_cast<Element*>(data), at);
  wait_and_free(data);
}

template <class Element>
void on_freed(void (*kernel)(Element*, long), size_t bytes) {
  char* stale = allocate<char>(bytes);
  check(cudaFree(stale));
  char* in_its_place = allocate<char>(bytes);
  kernel<<<1, 1>>>(reinterpret_cast<Element*>(stale), 2);
  wait_and_free(in_its_place);
}

}  // namespace

CASE(write_after) { on_new(put<int>, 4000, 1000); }
CASE(read_after) { on_new(get, 4000, 1001); }
CASE(byte_after) { on_new(put<char>, 1001, 1001); }
CASE(vector_across_end) { on_new(get_four, 4008, 250); }
CASE(atomic_after) { on_new(add_one, 4000, 1000); }
CASE(many_threads) { on_new(put<int>, 4000, 0, 4, 256); }
CASE(in_called_function) { on_new(caller, 4000, 1000); }
CASE(async_copy_after) { on_new(copy_in, 4000, 1000); }
CASE(generic_after) { on_new(put_either, 4000, 1000); }
CASE(write_freed) { on_freed(put<int>, 4000); }
CASE(read_freed) { on_freed(get, 4000); }

CASE(read_in_branches) {
  int* data = allocate(1000);
  get_in_branches<<<64, 256>>>(data, 1000);
  wait_and_free(data);
  int reads = 0;
  check(cudaMemcpyFromSymbol(&reads, sink, sizeof reads));
  std::printf("%d\n", reads);
}

// The first keeps the address before the second from being no memory at all.
CASE(write_before) {
  int* first = allocate(1000);
  on_new(put<int>, 4000, -1);
  cudaFree(first);
}

CASE(read_before) {
  int* first = allocate(1000);
  on_new(get, 4000, -3);
  cudaFree(first);
}

CASE(write_into_neighbour) {
  int* data = allocate(1024);
  int* neighbour = allocate(1024);
  put<<<1, 1>>>(data, 1024);
  wait_and_free(data);
  cudaFree(neighbour);
}

// From one red zone to another.
CASE(copy_after) {
  int* from = allocate(1000);
  int* to = allocate(1000);
  copy_one<<<1, 1>>>(to, from, 1000);
  wait_and_free(to);
  cudaFree(from);
}

CASE(through_pointer) {
  int* data = allocate(1000);
  int** pointer = allocate<int*>(1);
  check(cudaMemcpy(pointer, &data, sizeof data, cudaMemcpyHostToDevice));
  put_through<<<1, 1>>>(pointer, 1002);
  wait_and_free(data);
  cudaFree(pointer);
}

CASE(managed_after) {
  int* data = nullptr;
  check(cudaMallocManaged(&data, 4000));
  put<<<1, 1>>>(data, 1000);
  wait_and_free(data);
}

CASE(pitched_after) {
  int* data = nullptr;
  size_t pitch = 0;
  check(cudaMallocPitch(&data, &pitch, 512, 8));
  put<<<1, 1>>>(data, static_cast<long>(pitch * 8 / sizeof(int)));
  wait_and_free(data);
}

CASE(pinned_after) {
  int* data = nullptr;
  check(cudaMallocHost(&data, 4000));
  put<<<1, 1>>>(data, 1000);
  show(cudaDeviceSynchronize());
  cudaFreeHost(data);
}

CASE(pooled_after) {
  int* data = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMallocAsync(&data, 4000, stream));
  put<<<1, 1, 0, stream>>>(data, 1000);
  cudaFreeAsync(data, stream);
  show(cudaStreamSynchronize(stream));
  cudaStreamDestroy(stream);
}

CASE(pooled_freed) {
  int* stale = nullptr;
  int* in_its_place = nullptr;
  check(cudaMallocAsync(&stale, 4000, nullptr));
  check(cudaFreeAsync(stale, nullptr));
  check(cudaMallocAsync(&in_its_place, 4000, nullptr));
  put<<<1, 1>>>(stale, 2);
  wait_and_free(in_its_place);
}

CASE(in_graph) {
  int* data = allocate(1000);
  run_as_graph(2, [&](cudaStream_t stream) { put<<<1, 1, 0, stream>>>(data, 1000); });
  cudaFree(data);
}

CASE(variable_after) {
  put_in_table<<<1, 1>>>(102);
  wait_and_free(nullptr);
}

CASE(block_after) {
  int* pool = allocate(4096);
  igt_mem_register(pool, 400);
  igt_mem_register(pool + 128, 400);
  put<<<1, 1>>>(pool, 100);
  igt_mem_unregister(pool);
  igt_mem_unregister(pool + 128);
  wait_and_free(pool);
}

CASE(block_freed) {
  int* pool = allocate(4096);
  igt_mem_register(pool, 400);
  igt_mem_unregister(pool);
  get<<<1, 1>>>(pool, 2);
  wait_and_free(pool);
}

// clang-format off
KERNEL_CASE(shared_after, put_shared<<<1, 1>>>(28))
KERNEL_CASE(generic_shared_after, put_either<<<1, 1>>>(nullptr, 28))
KERNEL_CASE(shared_before, put_shared<<<1, 1>>>(-1))
KERNEL_CASE(dynamic_shared_after, get_dynamic<<<1, 1, 100>>>(100))
KERNEL_CASE(heap_after, use_heap<<<1, 1>>>(25, 0, 1))
KERNEL_CASE(heap_freed, use_heap<<<1, 1>>>(2, 1, 0))
KERNEL_CASE(heap_leak, use_heap<<<1, 3>>>(0, 0, 0))

// These stop the GPU, or may.
KERNEL_CASE(heap_freed_twice, use_heap<<<1, 1>>>(0, 0, 2))
KERNEL_CASE(shared_far, put_shared<<<1, 1>>>(100'000))
KERNEL_CASE(shared_misaligned, get_dynamic<<<1, 1, 100>>>(2))
KERNEL_CASE(write_null, put<int><<<1, 1>>>(nullptr, 2))
KERNEL_CASE(mapping_after, put<<<1, 1>>>(Mapping().data(), Mapping::kBytes / sizeof(int)))
// clang-format on

CASE(read_far) { on_new(get, 4000, 1L << 29); }
CASE(write_into_page) { on_new(put<int>, 4096, 1024); }
CASE(read_from_page) { on_new(get, 4096, 1024); }
CASE(read_freed_large) { on_freed(get, size_t{300} << 20); }

CASE(misaligned) {
  char* data = allocate<char>(4000);
  get<<<1, 1>>>(reinterpret_cast<int*>(data + 2), 0);
  wait_and_free(data);
}

CASE(unmapped) {
  const Mapping mapping;
  mapping.unmap();
  get<<<1, 1>>>(mapping.data(), 2);
  wait_and_free(nullptr);
}

int main(int count, char** words) { return run_cases(count, words); }
