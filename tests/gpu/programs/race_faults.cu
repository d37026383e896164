// One race a case, on the lines that end in its name. No schedule orders the two sides.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>

#include "device_array.h"

namespace cg = cooperative_groups;

namespace {

// A read that wins its race must still find written memory.
template <class Element>
__device__ void clear(Element* tile, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = Element{};
  __syncthreads();
}

}  // namespace

// Shared memory.

extern "C" __global__ void race_read_after_write_kernel(int* data, int* out) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  clear(tile, 128);
  tile[t] = data[t];       // race_read_after_write
  out[t] = tile[127 - t];  // race_read_after_write
}
CASE(race_read_after_write) { run_kernel(race_read_after_write_kernel, 1, 128); }

extern "C" __global__ void race_volatile_warps_kernel(int* data, int* out) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  volatile int* const seen = tile;
  clear(tile, 128);
  seen[t] = data[t];       // race_volatile_warps
  out[t] = seen[127 - t];  // race_volatile_warps
}
CASE(race_volatile_warps) { run_kernel(race_volatile_warps_kernel, 1, 128); }

extern "C" __global__ void race_write_after_read_kernel(int* data, int* out) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  tile[t] = data[t];
  __syncthreads();
  const int next = tile[(t + 32) % 128];  // race_write_after_read
  tile[t] = next + 1000;                  // race_write_after_read
  __syncthreads();
  out[t] = tile[127 - t];
}
CASE(race_write_after_read) { run_kernel(race_write_after_read_kernel, 1, 128); }

// Each warp takes itself for the only one.
extern "C" __global__ void race_write_after_write_kernel(int* data, int* out) {
  __shared__ int total;
  const int t = threadIdx.x;
  const int sum = __reduce_add_sync(~0U, data[t]);
  if (t % 32 == 0) total = sum;  // race_write_after_write
  __syncthreads();
  out[t] = total;
}
CASE(race_write_after_write) { run_kernel(race_write_after_write_kernel, 1, 128); }

// Both sides are one execution of one instruction.
extern "C" __global__ void race_lanes_store_kernel(int* data, int* out) {
  __shared__ int halved[16];
  const int t = threadIdx.x;
  halved[t / 2] = data[t];  // race_lanes_store
  __syncthreads();
  out[t] = halved[t % 16];
}
CASE(race_lanes_store) { run_kernel(race_lanes_store_kernel, 1, 32); }

extern "C" __global__ void race_bytes_kernel(uint8_t* data, uint8_t* out) {
  __shared__ uint8_t text[128];
  const int t = threadIdx.x;
  clear(text, 128);
  text[t] = data[t];              // race_bytes
  out[t] = text[(t + 33) % 128];  // race_bytes
}
CASE(race_bytes) { run_kernel(race_bytes_kernel, 1, 128); }

extern "C" __global__ void race_shorts_kernel(short* data, short* out) {
  __shared__ short tile[16 * 17];
  const int t = threadIdx.x, row = t / 16, column = t % 16;
  clear(tile, 16 * 17);
  tile[row * 17 + column] = data[t];  // race_shorts
  out[t] = tile[column * 17 + row];   // race_shorts
}
CASE(race_shorts) { run_kernel(race_shorts_kernel, 1, 256); }

// The barrier belongs inside the loop.
extern "C" __global__ void race_doubles_kernel(double* data, double* out) {
  __shared__ double sums[256];
  const int t = threadIdx.x;
  sums[t] = data[t];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) sums[t] += sums[t + step];  // race_doubles
  }
  __syncthreads();
  out[t] = sums[0];
}
CASE(race_doubles) { run_kernel(race_doubles_kernel, 1, 256); }

extern "C" __global__ void race_vectors_kernel(int* data, int* out) {
  __shared__ int4 tile[64];
  const int t = threadIdx.x, value = data[t];
  clear(tile, 64);
  tile[t] = make_int4(value, value + 1, value + 2, value + 3);  // race_vectors
  const int4 other = tile[63 - t];                              // race_vectors
  out[t] = other.x * other.y + other.z * other.w;
}
CASE(race_vectors) { run_kernel(race_vectors_kernel, 1, 64); }

// The two sides start at different addresses.
extern "C" __global__ void race_byte_of_word_kernel(int* data, int* out) {
  __shared__ int words[64];
  const int t = threadIdx.x;
  clear(words, 64);
  reinterpret_cast<uint8_t*>(words)[4 * t + 3] = data[t];  // race_byte_of_word
  out[t] = words[63 - t];                                  // race_byte_of_word
}
CASE(race_byte_of_word) { run_kernel(race_byte_of_word_kernel, 1, 64); }

// The second array starts after a count of bytes, where a count of elements was meant.
extern "C" __global__ void race_dynamic_shared_kernel(int* data, int* out) {
  extern __shared__ __align__(16) char carved[];
  int* keys = reinterpret_cast<int*>(carved);
  int* values = reinterpret_cast<int*>(carved + blockDim.x);
  const int t = threadIdx.x;
  keys[t] = -t;         // race_dynamic_shared
  values[t] = data[t];  // race_dynamic_shared
  __syncthreads();
  out[t] = keys[127 - t] + values[127 - t];
}
CASE(race_dynamic_shared) { run_kernel(race_dynamic_shared_kernel, 1, 128, 256 * sizeof(int)); }

static __device__ __noinline__ int exchange(int* scratch, int value) {
  scratch[threadIdx.x] = value;      // race_generic_pointer
  return scratch[threadIdx.x ^ 32];  // race_generic_pointer
}

// The choice of scratch space keeps the compiler from knowing that it is shared.
extern "C" __global__ void race_generic_pointer_kernel(int* data, int* out) {
  __shared__ int tile[64];
  clear(tile, 64);
  out[threadIdx.x] = exchange(blockDim.x <= 64 ? tile : data, data[threadIdx.x]);
}
CASE(race_generic_pointer) { run_kernel(race_generic_pointer_kernel, 1, 64); }

// The next round fills the tile while this one is still read.
extern "C" __global__ void race_no_second_barrier_kernel(int* data, int* out, int rounds) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    tile[t] = data[round * 128 + t];  // race_no_second_barrier
    __syncthreads();
    for (int i = 0; i < 128; i += 16) sum += tile[(t + i) % 128];  // race_no_second_barrier
  }
  out[t] = sum;
}
CASE(race_no_second_barrier) {
  const DeviceArray data(counting(4 * 128)), out(zeros(128));
  race_no_second_barrier_kernel<<<1, 128>>>(data.get(), out.get(), 4);
  wait_and_free(nullptr);
}

extern "C" __global__ void race_no_syncwarp_kernel(int* data, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  clear(tile, 32);
  tile[t] = data[t];     // race_no_syncwarp
  out[t] = tile[t ^ 1];  // race_no_syncwarp
}
CASE(race_no_syncwarp) { run_kernel(race_no_syncwarp_kernel, 1, 32); }

extern "C" __global__ void race_syncwarp_mask_kernel(int* data, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  clear(tile, 32);
  tile[t] = data[t];  // race_syncwarp_mask
  __syncwarp(t < 16 ? 0x0000ffff : 0xffff0000);
  out[t] = tile[t ^ 16];  // race_syncwarp_mask
}
CASE(race_syncwarp_mask) { run_kernel(race_syncwarp_mask_kernel, 1, 32); }

// Each pair of warps has its own barrier, and reads what the other pair wrote.
extern "C" __global__ void race_named_barrier_kernel(int* data, int* out) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  clear(tile, 128);
  tile[t] = data[t];  // race_named_barrier
  asm volatile("bar.sync %0, 64;" : : "r"(1 + t / 64) : "memory");
  out[t] = tile[t ^ 64];  // race_named_barrier
}
CASE(race_named_barrier) { run_kernel(race_named_barrier_kernel, 1, 128); }

// The producer waits and the consumer only arrives, which is the wrong way round.
extern "C" __global__ void race_arrive_only_kernel(int* data, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  clear(tile, 32);
  if (t < 32) {
    tile[t] = data[t];  // race_arrive_only
    asm volatile("bar.sync 1, 64;" : : : "memory");
  } else {
    asm volatile("bar.arrive 1, 64;" : : : "memory");
    out[t] = tile[t - 32];  // race_arrive_only
  }
}
CASE(race_arrive_only) { run_kernel(race_arrive_only_kernel, 1, 64); }

extern "C" __global__ void race_plain_and_atomic_kernel(int* data, int* out) {
  __shared__ int total;
  clear(&total, 1);
  atomicAdd(&total, data[threadIdx.x]);  // race_plain_and_atomic
  if (threadIdx.x == 0) *out = total;    // race_plain_and_atomic
}
CASE(race_plain_and_atomic) { run_kernel(race_plain_and_atomic_kernel, 1, 128); }

// A block's barrier does not wait for its copies.
extern "C" __global__ void race_copy_no_wait_kernel(int* data, int* out) {
  __shared__ int tile[128];
  const int t = threadIdx.x;
  clear(tile, 128);
  __pipeline_memcpy_async(tile + t, data + t, 4);  // race_copy_no_wait
  __pipeline_commit();
  __syncthreads();
  out[t] = tile[127 - t];  // race_copy_no_wait
  __pipeline_wait_prior(0);
}
CASE(race_copy_no_wait) { run_kernel(race_copy_no_wait_kernel, 1, 128); }

// The wait covers the first stage only. Each thread races with its own copy.
extern "C" __global__ void race_copy_lax_wait_kernel(int4* data, int* out) {
  __shared__ int4 stages[128];
  const int t = threadIdx.x;
  clear(stages, 128);
  __pipeline_memcpy_async(stages + t, data + t, 16);
  __pipeline_commit();
  __pipeline_memcpy_async(stages + 64 + t, data + 64 + t, 16);  // race_copy_lax_wait
  __pipeline_commit();
  __pipeline_wait_prior(1);
  out[t] = stages[t].x;
  out[64 + t] = stages[64 + t].y;  // race_copy_lax_wait
  __pipeline_wait_prior(0);
}
CASE(race_copy_lax_wait) {
  const DeviceArray data(counting(4 * 128)), out(zeros(128));
  race_copy_lax_wait_kernel<<<1, 64>>>(reinterpret_cast<int4*>(data.get()), out.get());
  wait_and_free(nullptr);
}

// The read sits between the arrival and the wait.
extern "C" __global__ void race_mbarrier_late_wait_kernel(int* data, int* out) {
  __shared__ int tile[128];
  SHARED_OBJECT cuda::barrier<cuda::thread_scope_block> filled;
  const int t = threadIdx.x;
  if (t == 0) init(&filled, 128);
  clear(tile, 128);
  tile[t] = data[t];  // race_mbarrier_late_wait
  auto token = filled.arrive();
  out[t] = tile[127 - t];         // race_mbarrier_late_wait
  filled.wait(std::move(token));  // NOLINT(performance-move-const-arg): it takes an rvalue
}
CASE(race_mbarrier_late_wait) { run_kernel(race_mbarrier_late_wait_kernel, 1, 128); }

// The outer syncs keep both blocks alive. The middle one covers only the block.
extern "C" __global__ void __cluster_dims__(2) race_cluster_kernel(int* data, int* out) {
  __shared__ int tile[64];
  const auto cluster = cg::this_cluster();
  int* other = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
  clear(tile, 64);
  cluster.sync();
  other[threadIdx.x] = data[grid_index()];  // race_cluster
  __syncthreads();
  out[grid_index()] = tile[threadIdx.x];  // race_cluster
  cluster.sync();
}
CASE(race_cluster) { run_kernel(race_cluster_kernel, 2, 64); }

// One store and one load of the whole launch conflict.
extern "C" __global__ void race_once_kernel(int* data, int* out) {
  __shared__ int tile[256];
  const int t = threadIdx.x;
  tile[t] = data[t];
  __syncthreads();
  if (t == 200) tile[77] = -1;  // race_once
  out[t] = tile[255 - t];       // race_once
}
CASE(race_once) { run_kernel(race_once_kernel, 1, 256); }

// Every block has it, so any sample of the blocks finds it.
extern "C" __global__ void race_large_grid_kernel(int* data, int* out) {
  __shared__ int offset;
  clear(&offset, 1);
  if (threadIdx.x == 0) offset = data[blockIdx.x];  // race_large_grid
  out[grid_index()] = offset + threadIdx.x;         // race_large_grid
}
CASE(race_large_grid) { run_kernel(race_large_grid_kernel, 4096, 128); }

// Global memory.

// A block's barrier stands where the grid needed one.
extern "C" __global__ void race_global_read_after_write_kernel(int* data, int* out) {
  const int i = grid_index();
  data[i] = -i;  // race_global_read_after_write
  __syncthreads();
  out[i] = data[(i + 128) % 512];  // race_global_read_after_write
}
CASE(race_global_read_after_write) { run_kernel(race_global_read_after_write_kernel, 4, 128); }

// A shift in place, which is right but for the edges of the blocks.
extern "C" __global__ void race_global_write_after_read_kernel(int* data, int*) {
  const int i = grid_index();
  const int next = i < 511 ? data[i + 1] : 0;  // race_global_write_after_read
  __syncthreads();
  data[i] = next;  // race_global_write_after_read
}
CASE(race_global_write_after_read) { run_kernel(race_global_write_after_read_kernel, 4, 128); }

// The output's index leaves out the block.
extern "C" __global__ void race_global_write_after_write_kernel(int* data, int* out) {
  out[threadIdx.x] = data[grid_index()];  // race_global_write_after_write
}
CASE(race_global_write_after_write) { run_kernel(race_global_write_after_write_kernel, 4, 128); }

extern "C" __global__ void race_global_between_warps_kernel(double* data, double* out) {
  const int t = threadIdx.x;
  data[t] = -t;  // race_global_between_warps
  __syncwarp();
  out[t] = data[t ^ 32];  // race_global_between_warps
}
CASE(race_global_between_warps) { run_kernel(race_global_between_warps_kernel, 1, 64); }

extern "C" __global__ void race_global_within_warp_kernel(short* data, short*) {
  data[threadIdx.x] = data[31 - threadIdx.x];  // race_global_within_warp
}
CASE(race_global_within_warp) { run_kernel(race_global_within_warp_kernel, 1, 32); }

// A histogram with no atomics.
extern "C" __global__ void race_global_bytes_kernel(uint8_t* data, uint8_t* out) {
  out[data[grid_index()] % 64] += 1;  // race_global_bytes
}
CASE(race_global_bytes) { run_kernel(race_global_bytes_kernel, 4, 64); }

// The blocks' ranges overlap by one vector.
extern "C" __global__ void race_global_vectors_kernel(int4* out) {
  const int value = grid_index() + 1, at = blockIdx.x * 63 + threadIdx.x;
  out[at] = make_int4(value, -value, 2 * value, 3 * value);  // race_global_vectors
}
CASE(race_global_vectors) {
  const DeviceArray out(zeros<int4>(256));
  race_global_vectors_kernel<<<4, 64>>>(out.get());
  wait_and_free(nullptr);
}

// The kernel that adds to the total also resets it.
extern "C" __global__ void race_global_plain_and_atomic_kernel(int* data, int* out) {
  if (grid_index() == 0) *out = 1000;  // race_global_plain_and_atomic
  __syncthreads();
  atomicAdd(out, data[grid_index()]);  // race_global_plain_and_atomic
}
CASE(race_global_plain_and_atomic) { run_kernel(race_global_plain_and_atomic_kernel, 4, 64); }

extern "C" __global__ void race_global_block_atomic_kernel(int* data, int* out) {
  atomicAdd_block(out, data[grid_index()]);  // race_global_block_atomic
}
CASE(race_global_block_atomic) { run_kernel(race_global_block_atomic_kernel, 4, 64); }

extern "C" __global__ void race_global_block_fence_kernel(int* data, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // race_global_block_fence
    __threadfence_block();
    atomicExch(out, 1);
  } else {
    while (atomicAdd(out, 0) == 0) {
    }
    __threadfence_block();
    out[1] = *data;  // race_global_block_fence
  }
}
CASE(race_global_block_fence) { run_kernel(race_global_block_fence_kernel, 2, 1); }

extern "C" __global__ void race_global_no_fence_kernel(int* data, int* out) {
  volatile int* ready = out;
  if (blockIdx.x == 0) {
    *data = 42;  // race_global_no_fence
    *ready = 1;
  } else {
    while (*ready == 0) {
    }
    out[1] = *data;  // race_global_no_fence
  }
}
CASE(race_global_no_fence) { run_kernel(race_global_no_fence_kernel, 2, 1); }

// The lock excludes, but orders nothing.
extern "C" __global__ void race_global_unfenced_lock_kernel(int* data, int* out) {
  while (atomicCAS(out, 0, 1) != 0) {
  }
  *data += 1;  // race_global_unfenced_lock
  atomicExch(out, 0);
}
CASE(race_global_unfenced_lock) { run_kernel(race_global_unfenced_lock_kernel, 8, 1); }

// The sync orders the first store. Nothing orders the second.
extern "C" __global__ void race_global_second_phase_kernel(int* data) {
  const int i = grid_index();
  data[i] = i;
  cg::this_grid().sync();
  const int next = data[(i + 64) % 256];  // race_global_second_phase
  data[i] = next + 1000;                  // race_global_second_phase
}
CASE(race_global_second_phase) {
  const DeviceArray data(counting(256));
  int* pointer = data.get();
  void* arguments[]{&pointer};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(race_global_second_phase_kernel), 4, 64,
                                    arguments));
  wait_and_free(nullptr);
}

// A scatter whose indices are distinct but for two, in blocks that are never resident together.
extern "C" __global__ void race_global_once_in_large_grid_kernel(const int* places, int* out) {
  out[places[grid_index()]] = grid_index() + 1;  // race_global_once_in_large_grid
}
CASE(race_global_once_in_large_grid) {
  std::vector<int> indices = counting(8192 * 128);
  indices[8000 * 128 + 5] = indices[37 * 128 + 70];
  const DeviceArray places(indices), out(zeros(indices.size() + 1));
  race_global_once_in_large_grid_kernel<<<8192, 128>>>(places.get(), out.get());
  wait_and_free(nullptr);
}

extern "C" __global__ void race_global_in_graph_kernel(const int* data, int* total) {
  if (threadIdx.x == 0) *total += data[blockIdx.x];  // race_global_in_graph
}
CASE(race_global_in_graph) {
  const DeviceArray data(counting(16)), total(zeros(1));
  finish();
  run_as_graph(2, [&](cudaStream_t stream) {
    race_global_in_graph_kernel<<<16, 32, 0, stream>>>(data.get(), total.get());
  });
}

int main(int count, char** words) { return run_cases(count, words); }
