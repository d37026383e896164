// Programs with no race, no unwritten read and no bad barrier. Each prints a checksum that is the
// same in every run. Outputs start unwritten, unless a kernel adds to them.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <new>

#include "device_array.h"

namespace cg = cooperative_groups;

namespace {

using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;
using Lock = cuda::binary_semaphore<cuda::thread_scope_device>;

constexpr int kRounds = 5;

// The input has kRounds elements a thread, and the output one.
void run_checked(void (*kernel)(const int*, int*), int blocks, int threads) {
  const DeviceArray<int> data(scrambled(kRounds * blocks * threads)), out(blocks * threads);
  kernel<<<blocks, threads>>>(data.get(), out.get());
  show_checksum(out);
}

__device__ const int* part_of(const int* data, int round) {
  return data + (blockIdx.x * kRounds + round) * blockDim.x;
}

// Cooperative groups.

// Tiles take different numbers of rounds, so the lanes of a warp sync apart.
template <int kSize>
__device__ int rotate_in_tile(int* slots, int value) {
  const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
  int* own = slots + tile.meta_group_rank() * kSize;
  for (unsigned round = 0; round <= tile.meta_group_rank() % 3; ++round) {
    own[tile.thread_rank()] = value;
    tile.sync();
    value += own[(tile.thread_rank() + 1) % kSize];
    tile.sync();
    value += tile.shfl_xor(value, 1) % 7;
  }
  return value;
}

__global__ void use_tiles(const int* data, int* out) {
  __shared__ int slots[3][128];
  const int value = rotate_in_tile<4>(slots[0], data[grid_index()]);
  out[grid_index()] = rotate_in_tile<32>(slots[2], rotate_in_tile<16>(slots[1], value));
}

__global__ void reduce_and_scan(const int* data, int* out) {
  const auto block = cg::this_thread_block();
  const int value = data[grid_index()];
  out[grid_index()] = cg::reduce(cg::tiled_partition<32>(block), value, cg::plus<int>()) +
                      cg::inclusive_scan(cg::tiled_partition<16>(block), value);
}

// A tile wider than a warp syncs through the shared memory that the driver reserves. The library
// clears its bits there with `red.and`, which is their first write.
__global__ void reduce_wide_tile(const int* data, int* out) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[grid_index()] = cg::reduce(tile, data[grid_index()], cg::greater<int>());
}

// Which lanes are together may vary. The totals do not.
__global__ void add_coalesced(const int* data, int* totals) {
  const int value = data[grid_index()];
  if (value % 3 == 0) {
    const auto active = cg::coalesced_threads();
    const int sum = cg::reduce(active, value, cg::plus<int>());
    active.sync();
    if (active.thread_rank() == 0) {
      atomicAdd(totals, sum);
      atomicAdd(totals + 1, static_cast<int>(active.size()));
    }
  }
}

__global__ void copy_as_group(const int* data, int* out) {
  __shared__ __align__(16) int tile[128];
  const auto block = cg::this_thread_block();
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    cg::memcpy_async(block, tile, part_of(data, round), sizeof tile);
    cg::wait(block);
    sum += tile[127 - threadIdx.x];
    block.sync();
  }
  out[grid_index()] = sum;
}

__global__ void relax_in_grid(int* from, int* to) {
  const auto grid = cg::this_grid();
  const int i = grid_index(), count = gridDim.x * blockDim.x;
  for (int round = 0; round < kRounds; ++round) {
    to[i] = from[i] + from[(i + 200) % count];
    grid.sync();
    cuda::std::swap(from, to);
  }
}

__global__ void __cluster_dims__(4) share_in_cluster(const int* data, int* out) {
  __shared__ int tile[64], total;
  const auto cluster = cg::this_cluster();
  const int t = threadIdx.x;
  int* next = cluster.map_shared_rank(tile, (cluster.block_rank() + 1) % 4);
  int* first_total = cluster.map_shared_rank(&total, 0);
  if (t == 0) total = 0;
  cluster.sync();
  // Only another block ever writes this one's tile.
  next[t] = data[grid_index()];
  atomicAdd(first_total, t);
  cluster.sync();
  out[grid_index()] = tile[63 - t] + next[t ^ 1] + *first_total;
  cluster.sync();
}

// libcu++, and the tensor cores.

__global__ void arrive_then_wait(const int* data, int* out) {
  __shared__ int tile[128];
  SHARED_OBJECT BlockBarrier barrier;
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 128);
  __syncthreads();
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    tile[t] = part_of(data, round)[t];
    auto token = barrier.arrive();
    sum *= 3;
    barrier.wait(std::move(token));  // NOLINT(performance-move-const-arg): it takes an rvalue
    sum += tile[127 - t];
    barrier.arrive_and_wait();
  }
  out[grid_index()] = sum;
}

// The alignment makes it one bulk copy, whose bytes the barrier counts.
__global__ void copy_on_barrier(const int* data, int* out) {
  __shared__ __align__(16) int tile[128];
  SHARED_OBJECT BlockBarrier barrier;
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) {
    init(&barrier, 128);
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
  }
  block.sync();
  const cuda::aligned_size_t<16> bytes(sizeof tile);
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    cuda::memcpy_async(block, tile, part_of(data, round), bytes, barrier);
    barrier.arrive_and_wait();
    sum += tile[127 - threadIdx.x];
    block.sync();
  }
  out[grid_index()] = sum;
}

__global__ void copy_in_pipeline(const int* data, int* out) {
  __shared__ __align__(16) int stages[2][128];
  SHARED_OBJECT cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int round = 0, fetched = 0; round < kRounds; ++round) {
    for (; fetched < kRounds && fetched < round + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], part_of(data, fetched), 512, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += stages[round % 2][127 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[grid_index()] = sum;
}

// One copy stays in flight while the one before it is read.
__global__ void copy_in_groups(const int* data, int* out) {
  __shared__ int stages[2][128];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&stages[0][t], part_of(data, 0) + t, 4);
  __pipeline_commit();
  int sum = 0;
  for (int next = 1; next <= kRounds; ++next) {
    if (next < kRounds) __pipeline_memcpy_async(&stages[next % 2][t], part_of(data, next) + t, 4);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    sum += stages[(next - 1) % 2][127 - t];
    __syncthreads();
  }
  out[grid_index()] = sum;
}

// One thread releases and acquires for its whole block, and the order passes down the chain.
__global__ void pass_down_chain(const int* data, int* out, int* flags) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  const int t = threadIdx.x, block = blockIdx.x;
  if (t == 0 && block > 0) {
    while (Flag(flags[block - 1]).load(cuda::memory_order_acquire) == 0) {
    }
  }
  __syncthreads();
  int sum = data[grid_index()];
  for (int earlier = 0; earlier < block; ++earlier) sum += out[earlier * 64 + 63 - t];
  out[grid_index()] = sum;
  __syncthreads();
  if (t == 0) Flag(flags[block]).store(1, cuda::memory_order_release);
}

__global__ void make_lock(Lock* lock) { new (lock) Lock(1); }

__global__ void add_under_semaphore(const int* data, int* total, Lock* lock) {
  if (threadIdx.x % 32 != 0) return;
  lock->acquire();
  *total += data[grid_index()];
  lock->release();
}

// Four warps multiply two matrices of 32 by 32.
__global__ void multiply_tiles(const float* data, float* out) {
  namespace wmma = nvcuda::wmma;
  __shared__ __align__(32) half a[1024], b[1024];
  __shared__ __align__(32) float c[1024];
  for (int i = threadIdx.x; i < 1024; i += 128) {
    a[i] = __float2half(data[i]);
    b[i] = __float2half(data[1024 + i]);
  }
  __syncthreads();
  const int row = threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < 32; k += 16) {
    wmma::load_matrix_sync(left, a + row * 32 + k, 32);
    wmma::load_matrix_sync(right, b + k * 32 + column, 32);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c + row * 32 + column, sum, 32, wmma::mem_row_major);
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += 128) out[i] = c[i];
}

// Idioms.

__device__ int sum_of_block(int value) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = value;
  __syncthreads();
  for (int step = 64; step > 0; step /= 2) {
    if (t < step) sums[t] += sums[t + step];
    __syncthreads();
  }
  return sums[0];
}

__global__ void sum_in_last_block(const int* data, int* parts, unsigned* done, int* total) {
  __shared__ bool is_last;
  const int part = sum_of_block(data[grid_index()]);
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = part;
    __threadfence();
    is_last = atomicInc(done, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  const int sum = sum_of_block(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
  if (threadIdx.x == 0) *total = sum;
}

// Lanes of one warp contend too.
__global__ void add_under_spin_lock(const int* data, int* total, int* lock) {
  if (threadIdx.x % 16 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += data[grid_index()];
  __threadfence();
  atomicExch(lock, 0);
}

// Volatile accesses do not race, though the sum counts on a warp that stays converged.
__global__ void sum_in_last_warp(const int* data, int* out) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = data[grid_index()];
  __syncthreads();
  if (t < 64) sums[t] += sums[t + 64];
  __syncthreads();
  if (t < 32) {
    volatile int* last = sums;
#pragma unroll
    for (int step = 32; step > 0; step /= 2) last[t] = last[t] + last[t + step];
    if (t == 0) out[blockIdx.x] = last[0];
  }
}

// Barrier 1 says that the tile is full, and barrier 2 that it is free.
__global__ void produce_and_consume(const int* data, int* out) {
  __shared__ int tile[32];
  const int lane = threadIdx.x % 32;
  int sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 96;" : : : "memory");
      tile[lane] = part_of(data, round)[lane];
      asm volatile("bar.arrive 1, 96;" : : : "memory");
    } else {
      asm volatile("bar.sync 1, 96;" : : : "memory");
      sum += tile[31 - lane];
      if (round + 1 < kRounds) asm volatile("bar.arrive 2, 96;" : : : "memory");
    }
  }
  out[grid_index()] = sum;
}

// A thread that has exited counts as arrived.
__global__ void return_early(const int* data, int* out, int count) {
  __shared__ int tile[128];
  const int i = grid_index();
  if (i >= count) return;
  tile[threadIdx.x] = data[i];
  __syncthreads();
  out[i] = tile[threadIdx.x / 2];
}

__global__ void append_odd(const int* data, int* list, int* count) {
  const int value = data[grid_index()], lane = threadIdx.x % 32;
  const unsigned mask = __ballot_sync(~0U, value % 2 != 0);
  if (value % 2 == 0) return;
  const int leader = __ffs(mask) - 1;
  int first = 0;
  if (lane == leader) first = atomicAdd(count, __popc(mask));
  list[__shfl_sync(mask, first, leader) + __popc(mask & ((1U << lane) - 1))] = value;
}

__global__ void add_all(const int* data, const int* count, int* total) {
  if (grid_index() < *count) atomicAdd(total, data[grid_index()]);
}

// Neighbours write different bytes of one word.
__global__ void store_bytes(const int* data, int* out) {
  __shared__ __align__(4) uint8_t bytes[128];
  bytes[threadIdx.x] = data[grid_index()];
  __syncthreads();
  auto* own = reinterpret_cast<uint8_t*>(out);
  for (int i = 0; i < 4; ++i) own[i * gridDim.x * 128 + grid_index()] = bytes[threadIdx.x ^ 33] + i;
}

// Three bytes of padding share a word with the tag, and four more are a word of their own.
struct alignas(16) Padded {
  char tag;
  int count;
  int weight;
};

__global__ void write_fields(const int* data, Padded* items) {
  const int i = grid_index();
  items[i].tag = static_cast<char>(data[i]);
  items[i].count = i;
  items[i].weight = 3 * data[i];
}

__global__ void copy_whole(const Padded* items, Padded* copies) {
  __shared__ Padded tile[128];
  tile[threadIdx.x] = items[grid_index()];
  __syncthreads();
  copies[grid_index()] = tile[127 - threadIdx.x];
}

__global__ void read_fields(const Padded* items, int* out) {
  const Padded item = items[grid_index()];
  out[grid_index()] = item.tag + item.count * item.weight;
}

__global__ void add_arrays(const int* left, const int* right, int* out) {
  out[grid_index()] = left[grid_index()] + right[grid_index()];
}

__global__ void flag_any_odd(const int* data, int* found) {
  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  if (data[grid_index()] % 2 != 0) in_block = 1;
  __syncthreads();
  if (in_block != 0) *found = 1;
}

}  // namespace

CASE(correct_tiles) { run_checked(use_tiles, 4, 128); }
CASE(correct_group_reduce_and_scan) { run_checked(reduce_and_scan, 4, 128); }
CASE(correct_wide_tile) { run_checked(reduce_wide_tile, 4, 128); }
CASE(correct_group_copy) { run_checked(copy_as_group, 4, 128); }
CASE(correct_cluster) { run_checked(share_in_cluster, 8, 64); }
CASE(correct_barrier) { run_checked(arrive_then_wait, 4, 128); }
CASE(correct_bulk_copy) { run_checked(copy_on_barrier, 4, 128); }
CASE(correct_pipeline) { run_checked(copy_in_pipeline, 4, 128); }
CASE(correct_copy_groups) { run_checked(copy_in_groups, 4, 128); }
CASE(correct_named_barriers) { run_checked(produce_and_consume, 4, 96); }
CASE(correct_neighbouring_bytes) { run_checked(store_bytes, 4, 128); }

CASE(correct_coalesced_threads) {
  const DeviceArray data(scrambled(512)), totals(zeros(2));
  add_coalesced<<<4, 128>>>(data.get(), totals.get());
  show_checksum(totals);
}

CASE(correct_grid_sync) {
  const DeviceArray<int> first(scrambled(1024)), second(1024);
  int *from = first.get(), *to = second.get();
  void* arguments[]{&from, &to};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(relax_in_grid), 8, 128, arguments));
  show_checksum(first, second);
}

CASE(correct_release_acquire) {
  const DeviceArray<int> data(scrambled(512)), out(512), flags(zeros(8));
  pass_down_chain<<<8, 64>>>(data.get(), out.get(), flags.get());
  show_checksum(out);
}

CASE(correct_semaphore) {
  const DeviceArray data(scrambled(512)), total(zeros(1));
  const DeviceArray<Lock> lock(1);
  make_lock<<<1, 1>>>(lock.get());
  add_under_semaphore<<<8, 64>>>(data.get(), total.get(), lock.get());
  show_checksum(total);
}

CASE(correct_wmma) {
  const DeviceArray<float> data(scrambled<float>(2048, 8)), out(1024);
  multiply_tiles<<<1, 128>>>(data.get(), out.get());
  show_checksum(out);
}

CASE(correct_last_block) {
  const DeviceArray<int> data(scrambled(100 * 128)), parts(100), total(1);
  const DeviceArray done(zeros<unsigned>(1));
  sum_in_last_block<<<100, 128>>>(data.get(), parts.get(), done.get(), total.get());
  show_checksum(total);
}

CASE(correct_spin_lock) {
  const DeviceArray data(scrambled(512)), total(zeros(1)), lock(zeros(1));
  add_under_spin_lock<<<8, 64>>>(data.get(), total.get(), lock.get());
  show_checksum(total);
}

CASE(correct_volatile_warp) {
  const DeviceArray<int> data(scrambled(512)), out(4);
  sum_in_last_warp<<<4, 128>>>(data.get(), out.get());
  show_checksum(out);
}

// The last block loses two whole warps and part of a third.
CASE(correct_early_return) {
  const DeviceArray<int> data(scrambled(300)), out(300);
  return_early<<<3, 128>>>(data.get(), out.get(), 300);
  show_checksum(out);
}

// The list's order varies, so the checksum is of its sum.
CASE(correct_aggregated_atomic) {
  const DeviceArray<int> data(scrambled(1024)), list(1024), count(zeros(1)), total(zeros(1));
  append_odd<<<8, 128>>>(data.get(), list.get(), count.get());
  add_all<<<8, 128>>>(list.get(), count.get(), total.get());
  show_checksum(count, total);
}

CASE(correct_padded_struct) {
  const DeviceArray<int> data(scrambled(256)), out(256);
  const DeviceArray<Padded> items(256), copies(256);
  write_fields<<<2, 128>>>(data.get(), items.get());
  copy_whole<<<2, 128>>>(items.get(), copies.get());
  read_fields<<<2, 128>>>(copies.get(), out.get());
  show_checksum(out);
}

CASE(correct_written_by_host) {
  int *managed = nullptr, *pinned = nullptr;
  check(cudaMallocManaged(&managed, 512 * sizeof(int)));
  check(cudaMallocHost(&pinned, 512 * sizeof(int)));
  for (int i = 0; i < 512; ++i) {
    managed[i] = i;
    pinned[i] = i * i;
  }
  const DeviceArray<int> out(512);
  add_arrays<<<4, 128>>>(managed, pinned, out.get());
  show_checksum(out);
  check(cudaFree(managed));
  check(cudaFreeHost(pinned));
}

CASE(correct_graph_nodes) {
  const DeviceArray<int> data(scrambled(512)), set(512), copied(512), sums(512), out(512);
  finish();
  run_as_graph(3, [&](cudaStream_t stream) {
    check(cudaMemsetAsync(set.get(), 1, set.bytes(), stream));
    check(cudaMemcpyAsync(copied.get(), data.get(), data.bytes(), cudaMemcpyDefault, stream));
    add_arrays<<<4, 128, 0, stream>>>(set.get(), copied.get(), sums.get());
    return_early<<<4, 128, 0, stream>>>(sums.get(), out.get(), 512);
  });
  show_checksum(out);
}

CASE(correct_two_streams) {
  const DeviceArray<int> data(scrambled(512)), out(512);
  finish();
  cudaStream_t producer = nullptr, consumer = nullptr;
  cudaEvent_t produced = nullptr;
  check(cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking));
  check(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking));
  check(cudaEventCreateWithFlags(&produced, cudaEventDisableTiming));
  for (int round = 0; round < 3; ++round) {
    int* passed = nullptr;
    check(cudaMallocAsync(&passed, data.bytes(), producer));
    check(cudaMemsetAsync(passed, round, data.bytes(), producer));
    add_arrays<<<4, 128, 0, producer>>>(data.get(), passed, passed);
    check(cudaEventRecord(produced, producer));
    check(cudaStreamWaitEvent(consumer, produced));
    add_arrays<<<8, 64, 0, consumer>>>(data.get(), passed, out.get());
    check(cudaFreeAsync(passed, consumer));
  }
  show_checksum(out);
  check(cudaEventDestroy(produced));
  check(cudaStreamDestroy(producer));
  check(cudaStreamDestroy(consumer));
}

// The stores conflict, in shared and in global memory, but no order changes the result.
CASE(same_value_stores) {
  const DeviceArray data(scrambled(1024)), found(zeros(1));
  flag_any_odd<<<8, 128>>>(data.get(), found.get());
  show_checksum(found);
}

struct Fields {
  unsigned low : 4, middle : 12, high : 16;
};

extern "C" __global__ void correct_bit_fields_kernel(Fields* all, int* out) {
  all[threadIdx.x].low = threadIdx.x;
  all[threadIdx.x].middle = 3;
  out[threadIdx.x] = 1;
}
CASE(correct_bit_fields) {
  const DeviceArray<Fields> all(64);
  const DeviceArray<int> out(64);
  correct_bit_fields_kernel<<<1, 64>>>(all.get(), out.get());
  show_checksum(out);
}

// The library's collectives count on a warp's lanes staying together between them.
__global__ void chain_wide_collectives(const int* data, int* out) {
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  int sum = cg::reduce(tile, data[grid_index()], cg::plus<int>());
  sum += cg::inclusive_scan(tile, data[grid_index()]);
  out[grid_index()] = sum + tile.shfl(sum, 77);
}
CASE(correct_wide_collectives) {
  const DeviceArray<int> data(scrambled(1024)), out(1024);
  chain_wide_collectives<<<4, 256>>>(data.get(), out.get());
  show_checksum(out);
}

// Only some of its blocks are watched.
CASE(correct_large_grid_sync) {
  const DeviceArray<int> first(scrambled(12'800)), second(12'800);
  int *from = first.get(), *to = second.get();
  void* arguments[]{&from, &to};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(relax_in_grid), 100, 128, arguments));
  show_checksum(first, second);
}
