// Correct uses of CUB and Thrust. Outputs and scratch space start unwritten, and every size leaves
// a partial last tile.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <cub/cub.cuh>

#include "device_array.h"

namespace {

constexpr int kCount = 50'021;

// `algorithm(scratch, bytes)` is called for the size, and then to run.
template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  const DeviceArray<char> scratch(bytes);
  check(algorithm(scratch.get(), bytes));
  finish();
}

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

__global__ void use_block_primitives(const int* data, int* out, int* totals, int count) {
  using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  using Scan = cub::BlockScan<int, 128>;
  using Reduce = cub::BlockReduce<int, 128>;
  using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Reduce::TempStorage reduce;
    Store::TempStorage store;
  } scratch;
  const int first = blockIdx.x * 512, valid = min(512, count - first);
  int items[4];
  Load(scratch.load).Load(data + first, items, valid, 1000);
  __syncthreads();
  Sort(scratch.sort).Sort(items);
  __syncthreads();
  const int total = Reduce(scratch.reduce).Sum(items);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
  __syncthreads();
  Scan(scratch.scan).InclusiveSum(items, items);
  __syncthreads();
  Store(scratch.store).Store(out + first, items, valid);
}

// A logical warp whose size is no power of two goes through shared memory, not shuffles.
__global__ void use_warp_primitives(const int* data, int* out) {
  using Scan = cub::WarpScan<int, 16>;
  using Exchange = cub::WarpExchange<int, 2>;
  using Reduce = cub::WarpReduce<int, 24>;
  __shared__ Scan::TempStorage scan[8];
  __shared__ Exchange::TempStorage exchange[4];
  __shared__ Reduce::TempStorage reduce[4];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int items[2]{data[grid_index()], 0}, striped[2];
  Scan(scan[threadIdx.x / 16]).ExclusiveSum(items[0], items[1]);
  Exchange(exchange[warp]).BlockedToStriped(items, striped);
  int result = striped[0] + 3 * striped[1];
  if (lane < 24) {
    const int total = Reduce(reduce[warp]).Sum(result);
    if (lane == 0) result = total;
  }
  out[grid_index()] = result;
}

}  // namespace

CASE(correct_cub_radix_sort) {
  const DeviceArray<int> keys(scrambled(kCount, 1 << 24)), values(counting(kCount));
  const DeviceArray<int> sorted_keys(kCount), sorted_values(kCount);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.get(), sorted_keys.get(),
                                           values.get(), sorted_values.get(), kCount);
  });
  show_checksum(sorted_keys, sorted_values);
}

CASE(correct_cub_scan) {
  const DeviceArray<int> data(scrambled(10 * kCount)), out(10 * kCount);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, data.get(), out.get(), 10 * kCount);
  });
  show_checksum(out);
}

CASE(correct_cub_select) {
  const DeviceArray<int> data(scrambled(kCount)), out(kCount), count(1);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, data.get(), out.get(), count.get(), kCount,
                                 IsOdd{});
  });
  show_checksum(DeviceArray(out.first(count.all()[0])));
}

CASE(correct_cub_reduce_by_key) {
  const DeviceArray<int> keys(scrambled(kCount, 2)), values(scrambled(kCount));
  const DeviceArray<int> unique(kCount), sums(kCount), runs(1);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.get(), unique.get(), values.get(),
                                          sums.get(), runs.get(), cuda::std::plus<>{}, kCount);
  });
  const int count = runs.all()[0];
  show_checksum(DeviceArray(unique.first(count)), DeviceArray(sums.first(count)));
}

CASE(correct_cub_histogram) {
  const DeviceArray<int> data(scrambled(kCount)), bins(50);
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, data.get(), bins.get(), 51, 0, 100,
                                               kCount);
  });
  show_checksum(bins);
}

CASE(correct_cub_merge_sort) {
  const DeviceArray keys(scrambled(kCount, 1 << 24));
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, keys.get(), kCount, cuda::std::less<>{});
  });
  show_checksum(keys);
}

CASE(correct_cub_segmented_reduce) {
  const DeviceArray<int> data(scrambled(kCount)), sums(6);
  const DeviceArray edges(std::vector<int>{0, 1, 1, 34, 5000, 30'001, kCount});
  with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, data.get(), sums.get(), 6, edges.get(),
                                           edges.get() + 1);
  });
  show_checksum(sums);
}

CASE(correct_cub_block) {
  const DeviceArray<int> data(scrambled(2000)), out(2000), totals(4);
  use_block_primitives<<<4, 128>>>(data.get(), out.get(), totals.get(), 2000);
  show_checksum(out, totals);
}

CASE(correct_cub_warp) {
  const DeviceArray<int> data(scrambled(512)), out(512);
  use_warp_primitives<<<4, 128>>>(data.get(), out.get());
  show_checksum(out);
}

CASE(correct_thrust) {
  const DeviceArray<int> data(scrambled(kCount, 20'000)), odd(kCount);
  int* first = odd.get();
  int* last = thrust::copy_if(thrust::device, data.get(), data.get() + kCount, first, IsOdd{});
  thrust::transform(thrust::device, first, last, first, cuda::std::negate<int>{});
  thrust::sort(thrust::device, first, last);
  last = thrust::unique(thrust::device, first, last);
  thrust::inclusive_scan(thrust::device, first, last, first);
  show_checksum(DeviceArray(odd.first(last - first)));
}
