// Kernels that stop the GPU or outlast the program, among innocent ones. The tests find a line by
// the comment at its end.
#include <unistd.h>

#include <cassert>
#include <vector>

#include "mem_cases.h"

extern "C" {
__global__ void innocent(int* data) { data[0] = 1; }

__global__ void asserts(int value) {
  assert(threadIdx.x != 2 || value == 0);  // asserts
}

__global__ void traps(int* data, int value) {
  if (value != 0) __trap();  // traps
  data[0] = 2;
}

__global__ void strays(int* data, long at, long long delay_ns) {
  spin_for(delay_ns);
  data[at] = 7;  // strays
}

__global__ void shares(int* data, int at) {
  __shared__ int few[32];
  static_cast<volatile int*>(few)[at] = 1;  // shares
  data[0] = few[0];
}

__device__ int device_table[100];
__managed__ int managed_table[100];
__global__ void fills_managed(int at) { managed_table[at] = 1; }

__global__ void launches_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
}

namespace {

template <class Launch>
void among_others(int* data, cudaStream_t stream, Launch launch) {
  for (int i = 0; i < 5; ++i) innocent<<<1, 1, 0, stream>>>(data);
  launch();
  for (int i = 0; i < 5; ++i) innocent<<<1, 1, 0, stream>>>(data);
}

template <class Launch>
cudaGraphExec_t graph_of(cudaStream_t stream, unsigned flags, Launch launch) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph, flags));
  return runnable;
}

}  // namespace

CASE(stop_by_assert) {
  int* data = allocate(1);
  among_others(data, nullptr, [] { asserts<<<1, 4>>>(1); });
  wait_and_free(data);
}

CASE(stop_by_trap) {
  int* data = allocate(1);
  among_others(data, nullptr, [&] { traps<<<1, 1>>>(data, 1); });
  wait_and_free(data);
}

CASE(stop_by_stray) {
  int* data = allocate(1024);
  among_others(data, nullptr, [&] { strays<<<1, 1>>>(data, 1024, 0); });
  wait_and_free(data);
}

CASE(stop_by_assert_in_graph) {
  int* data = allocate(1);
  run_as_graph(1, [&](cudaStream_t stream) {
    among_others(data, stream, [&] { asserts<<<1, 4, 0, stream>>>(1); });
  });
}

CASE(stop_by_trap_in_graph) {
  int* data = allocate(1);
  run_as_graph(1, [&](cudaStream_t stream) {
    among_others(data, stream, [&] { traps<<<1, 1, 0, stream>>>(data, 1); });
  });
}

// The driver gives all of these what igt meant for the last.
CASE(overrun_amid_a_graph) {
  int* data = allocate(1000);
  run_as_graph(1, [&](cudaStream_t stream) {
    among_others(data, stream, [&] {
      shares<<<1, 1, 0, stream>>>(data, 31);
      strays<<<1, 1, 0, stream>>>(data, 1000, 0);
    });
  });
}

CASE(overrun_of_managed_variable) {
  fills_managed<<<1, 1>>>(100);
  show(cudaDeviceSynchronize());
}

CASE(overrun_of_registered_memory) {
  alignas(4096) static int page[1024];
  check(cudaHostRegister(page, 400, cudaHostRegisterMapped));
  strays<<<1, 1>>>(page, 100, 0);
  show(cudaDeviceSynchronize());
}

CASE(ask_what_a_pool_holds) {
  cudaMemPool_t pool = nullptr;
  void* data = nullptr;
  size_t used = 1;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMallocAsync(&data, 1 << 20, nullptr));
  check(cudaFreeAsync(data, nullptr));
  check(cudaDeviceSynchronize());
  check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  std::printf("%zu\n", used);
}

CASE(exit_before_assert) { asserts<<<1, 4>>>(1); }
CASE(exit_before_overrun) { strays<<<1, 1>>>(allocate(1000), 1000, 300'000'000); }

CASE(overrun_among_many) {
  std::vector<int*> all{allocate(100)};
  strays<<<1, 1>>>(all[0], 0, 0);
  while (all.size() < 70'000) all.push_back(allocate(100));
  strays<<<1, 1>>>(all[65'000], 100, 0);
  show(cudaDeviceSynchronize());
}

CASE(overrun_in_graph_that_a_kernel_launches) {
  int* data = allocate(1000);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  cudaGraphExec_t inner = graph_of(stream, cudaGraphInstantiateFlagDeviceLaunch,
                                   [&] { strays<<<1, 1, 0, stream>>>(data, 1000, 0); });
  check(cudaGraphUpload(inner, stream));
  check(cudaGraphLaunch(graph_of(stream, 0, [&] { launches_graph<<<1, 1, 0, stream>>>(inner); }),
                        stream));
  wait_and_free(data);
}

// Prints its pid, and launches such a graph for each line of its input.
CASE(serve_graph_that_a_kernel_launches) {
  int* data = allocate(1);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  cudaGraphExec_t inner = graph_of(stream, cudaGraphInstantiateFlagDeviceLaunch,
                                   [&] { innocent<<<1, 1, 0, stream>>>(data); });
  check(cudaGraphUpload(inner, stream));
  cudaGraphExec_t outer = graph_of(stream, 0, [&] { launches_graph<<<1, 1, 0, stream>>>(inner); });
  std::printf("%d\n", getpid());
  for (std::fflush(stdout); std::getchar() != EOF; std::fflush(stdout)) {
    check(cudaGraphLaunch(outer, stream));
    finish();
    std::puts("done");
  }
}

CASE(overrun_of_shared_memory_in_graph) {
  int* data = allocate(1);
  run_as_graph(1, [&](cudaStream_t stream) {
    shares<<<1, 1, 0, stream>>>(data, 36);
    shares<<<1, 1, 4096, stream>>>(data, 36);
  });
}

CASE(copy_too_much_to_symbol) {
  const int more[101] = {};
  show(cudaMemcpyToSymbol(device_table, more, sizeof more));
}
