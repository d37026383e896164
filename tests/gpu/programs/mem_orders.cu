// Faults that lie in the order of a graph's nodes or of two streams, and their correct twins.
#include "mem_cases.h"

extern "C" __global__ void stores(int* data, long at, long long delay_ns) {
  spin_for(delay_ns);
  data[at] = 7;
}

namespace {

constexpr long long kWhileNs = 300'000'000;

int* allocate_on(cudaStream_t stream, size_t count) {
  int* data = nullptr;
  check(cudaMallocAsync(&data, count * sizeof(int), stream));
  return data;
}

void free_beside_kernel(bool waits) {
  cudaStream_t user = nullptr, owner = nullptr;
  cudaEvent_t used = nullptr;
  check(cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking));
  check(cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking));
  check(cudaEventCreate(&used));
  int* data = allocate_on(owner, 100);
  check(cudaStreamSynchronize(owner));
  stores<<<1, 1, 0, user>>>(data, 0, kWhileNs);
  check(cudaEventRecord(used, user));
  if (waits) check(cudaStreamWaitEvent(owner, used));
  check(cudaFreeAsync(data, owner));
  show(cudaDeviceSynchronize());
}

// The driver gives the second the addresses of the first.
void reuse_in_graph(long past_end) {
  run_as_graph(2, [&](cudaStream_t stream) {
    for (const long count : {2L << 20, 1L << 20}) {
      int* data = allocate_on(stream, static_cast<size_t>(count));
      stores<<<1, 1, 0, stream>>>(data, count == 1 << 20 ? count - 1 + past_end : 1 << 20, 0);
      check(cudaFreeAsync(data, stream));
    }
  });
}

}  // namespace

// The second allocation comes after the launch, and long before the fault.
CASE(late_overrun) {
  int *data = nullptr, *second = nullptr;
  check(cudaMalloc(&data, 4000));
  cudaStream_t other = nullptr;
  check(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  stores<<<1, 1>>>(data, 1000, kWhileNs);
  check(cudaMallocAsync(&second, 4321, other));
  cudaDeviceSynchronize();
}

CASE(free_races_with_kernel) { free_beside_kernel(false); }
CASE(correct_free_after_event) { free_beside_kernel(true); }

CASE(overrun_of_graphs_allocation) { reuse_in_graph(1); }
CASE(correct_reuse_in_graph) { reuse_in_graph(0); }

CASE(use_after_free_node) {
  run_as_graph(1, [&](cudaStream_t stream) {
    int* data = allocate_on(stream, 100);
    check(cudaFreeAsync(data, stream));
    stores<<<1, 1, 0, stream>>>(data, 0, 0);
  });
}

CASE(use_after_graph_that_frees) {
  int* data = nullptr;
  run_as_graph(1, [&](cudaStream_t stream) {
    data = allocate_on(stream, 100);
    stores<<<1, 1, 0, stream>>>(data, 0, 0);
    check(cudaFreeAsync(data, stream));
  });
  stores<<<1, 1>>>(data, 0, 0);
  show(cudaDeviceSynchronize());
}

CASE(correct_use_after_graph) {
  int* data = nullptr;
  run_as_graph(1, [&](cudaStream_t stream) { data = allocate_on(stream, 100); });
  stores<<<1, 1>>>(data, 99, 0);
  wait_and_free(data);
}

CASE(correct_full_pool) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.maxSize = 128 << 20;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  for (int round = 0; round < 3; ++round) {
    void* halves[2];
    for (void*& half : halves) check(cudaMallocFromPoolAsync(&half, 64 << 20, pool, nullptr));
    stores<<<1, 1>>>(static_cast<int*>(halves[1]), 0, 0);
    for (void* half : halves) check(cudaFreeAsync(half, nullptr));
  }
  show(cudaDeviceSynchronize());
  check(cudaMemPoolDestroy(pool));
}
