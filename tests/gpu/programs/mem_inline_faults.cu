// Faults that only bounds which follow the pointer can find, and faults in each kind of launch.
#include <cooperative_groups.h>

#include <vector>

#include "mem_cases.h"

__device__ int kept;
__constant__ int weights[16];

struct View {
  long count;
  int* data;
};

__global__ void store_at(int* data, long at) {
  data[at] = 7;  // store_at
}

__global__ void store_in_view(View view, long at) {
  view.data[at] = static_cast<int>(view.count);  // store_in_view
}

__global__ void store_by_table(int** table, long at) {
  table[threadIdx.x][at] = 7;  // store_by_table
}

__global__ void walk_on(const int* data, const int* end) {
  int sum = 0;
  for (; data <= end; ++data) sum += *data;  // walk_on
  kept = sum;
}

__global__ void store_in_first_tile(int at) {
  __shared__ volatile int first[32], second[32];
  second[threadIdx.x] = 1;
  first[at] = 7;  // store_in_first_tile
  kept = first[0] + second[at % 32];
}

__global__ void store_in_local(int at, int other) {
  volatile int own[8]{};
  own[at] = 7;  // store_in_local
  kept = own[other];
}

__global__ void load_constant(int at) {
  kept = weights[at];  // load_constant
}

__global__ void load_matrix(int first_row) {
#if __CUDA_ARCH__ >= 750
  __shared__ int4 rows[8];
  rows[threadIdx.x % 8] = make_int4(1, 2, 3, 4);
  __syncwarp();
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(rows + first_row + threadIdx.x));
  int part = 0;
  // clang-format off
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(part) : "r"(row));  // load_matrix
  // clang-format on
  kept = part;
#endif
}

__global__ void store_together(int* data, long at) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 1) data[at] = 7;  // store_together
}

__global__ void store_in_other_block(int at) {
#if __CUDA_ARCH__ >= 900
  __shared__ int tile[32];
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  if (cluster.block_rank() == 0) cluster.map_shared_rank(tile, 1)[at] = 7;  // store_in_other_block
  cluster.sync();
  kept = tile[0];
#endif
}

__global__ void wait_for(const volatile int* flags, long at) {
  while (flags[at] == 0) {  // wait_for
  }
}

namespace {

// `launch` gets an array, and the index in it of the start of another.
template <class Launch>
void aim_at_neighbour(Launch launch) {
  int* data = allocate(1000);
  int* neighbour = allocate(1000);
  check(cudaMemset(neighbour, 0, 4000));
  launch(data, neighbour - data);
  show(cudaDeviceSynchronize());
  int first = -1;
  check(cudaMemcpy(&first, neighbour, sizeof first, cudaMemcpyDeviceToHost));
  std::printf("the neighbour has %d\n", first);
  cudaFree(data);
  cudaFree(neighbour);
}

// A graph with one node of store_at.
struct BuiltGraph {
  explicit BuiltGraph(long first_at) : at(first_at) {
    check(cudaGraphCreate(&graph, 0));
    check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    check(cudaGraphInstantiate(&runnable, graph, 0));
    check(cudaGraphLaunch(runnable, nullptr));
  }

  void launch_and_end() const {
    check(cudaGraphLaunch(runnable, nullptr));
    wait_and_free(data);
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  }

  int* data = allocate(1000);
  long at;
  void* arguments[2]{&data, &at};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(store_at), 1, 1, 0, arguments, nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t runnable = nullptr;
};

}  // namespace

// It may land in the window of shared memory.
CASE(far_index) {
  int* data = allocate(1000);
  store_at<<<1, 1>>>(data, 1L << 30);
  wait_and_free(data);
}

CASE(pointer_of_host) {
  static std::vector<int> on_host(1 << 20);
  store_at<<<1, 1>>>(on_host.data(), 0);
  show(cudaDeviceSynchronize());
}

CASE(jump_to_neighbour) {
  aim_at_neighbour([](int* data, long at) { store_at<<<1, 1>>>(data, at); });
}

CASE(jump_from_struct) {
  aim_at_neighbour([](int* data, long at) { store_in_view<<<1, 1>>>({1000, data}, at); });
}

CASE(jump_from_table) {
  aim_at_neighbour([](int* data, long at) {
    int** table = allocate<int*>(1);
    check(cudaMemcpy(table, &data, sizeof data, cudaMemcpyHostToDevice));
    store_by_table<<<1, 1>>>(table, at);
    cudaFree(table);
  });
}

CASE(jump_in_graph) {
  aim_at_neighbour([](int* data, long at) {
    run_as_graph(1, [&](cudaStream_t stream) { store_at<<<1, 1, 0, stream>>>(data, at); });
  });
}

CASE(walk_past_end) {
  int* data = allocate(1001);
  walk_on<<<1, 1>>>(data, data + 1001);
  wait_and_free(data);
}

CASE(cooperative_after) {
  int* data = allocate(1000);
  long at = 1000;
  void* arguments[]{&data, &at};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(store_together), 2, 1, arguments));
  wait_and_free(data);
}

CASE(cluster_after) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension, {}, {}};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, 1, 0, nullptr, &cluster, 1};
  check(cudaLaunchKernelEx(&config, store_in_other_block, 32));
  wait_and_free(nullptr);
}

CASE(built_graph_after) { BuiltGraph(1000).launch_and_end(); }

CASE(node_updated_to_after) {
  BuiltGraph built(999);
  built.at = 1000;
  check(cudaGraphExecKernelNodeSetParams(built.runnable, built.node, &built.kernel));
  built.launch_and_end();
}

CASE(graph_updated_to_after) {
  BuiltGraph built(999);
  built.at = 1000;
  check(cudaGraphKernelNodeSetParams(built.node, &built.kernel));
  cudaGraphExecUpdateResultInfo outcome{};
  check(cudaGraphExecUpdate(built.runnable, built.graph, &outcome));
  built.launch_and_end();
}

CASE(graph_memory_freed) {
  BuiltGraph built(2);
  check(cudaFree(built.data));
  built.data = allocate(1000);
  built.launch_and_end();
}

// clang-format off
KERNEL_CASE(shared_neighbour, store_in_first_tile<<<1, 1>>>(32))
KERNEL_CASE(local_after, store_in_local<<<1, 1>>>(8, 0))
KERNEL_CASE(read_constant_after, load_constant<<<1, 1>>>(16))
KERNEL_CASE(read_matrix_after, load_matrix<<<1, 32>>>(1))
// clang-format on

// It would end only by chance without igt.
CASE(read_without_end) {
  int* flags = allocate(1000);
  wait_for<<<1, 1>>>(flags, 1000);
  wait_and_free(flags);
}
