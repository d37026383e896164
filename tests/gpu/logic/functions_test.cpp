#include "collect/cuda/callbacks.h"

#include <gtest/gtest.h>

namespace igt {
namespace {

TEST(CudaFunctions, names_lose_their_version_and_stream_suffixes) {
  EXPECT_EQ(cuda_callback("cudaMemcpyAsync_ptsz_v7000").name, "cudaMemcpyAsync");
  EXPECT_EQ(cuda_callback("cuMemcpyHtoD_v2").name, "cuMemcpyHtoD");
  EXPECT_TRUE(cuda_callback("cuStreamSynchronize_ptsz").per_thread_stream);
  EXPECT_FALSE(cuda_callback("cuStreamSynchronize").per_thread_stream);
}

TEST(CudaFunctions, each_falls_in_its_category) {
  const std::pair<const char*, Category> expected[] = {
      {"cudaLaunchKernel_v7000", Category::kLaunch},
      {"cuLaunchKernelEx", Category::kLaunch},
      {"cudaGraphLaunch_v10000", Category::kLaunch},
      {"cudaMemcpy2DToArray_v3020", Category::kCopy},
      {"cuMemsetD8Async", Category::kCopy},
      {"cudaMemPrefetchAsync_v8000", Category::kCopy},
      {"cudaMallocAsync_v11020", Category::kAllocate},
      {"cudaHostAlloc_v3020", Category::kAllocate},
      {"cuMemFree_v2", Category::kAllocate},
      {"cudaEventSynchronize_v3020", Category::kWait},
      {"cudaStreamWaitEvent_v3020", Category::kWait},
      {"cudaSetDevice_v3020", Category::kSwitchDevice},
      // PyTorch calls these many times a kernel, and leaving them out is what makes igt cheap.
      {"cudaGetDevice_v3020", Category::kOther},
      {"cudaGetLastError_v3020", Category::kOther},
      {"cudaStreamIsCapturing_v10000", Category::kOther},
      {"cuCtxGetCurrent", Category::kOther},
      {"cudaSetDeviceFlags_v3020", Category::kOther},
      {"cudaMemGetInfo_v3020", Category::kOther}};
  for (const auto& [name, category] : expected) {
    EXPECT_EQ(cuda_callback(name).category, category) << name;
  }
}

TEST(CudaFunctions, errors_are_named_as_each_api_names_them) {
  EXPECT_EQ(cuda_error_name(true, 2), "cudaErrorMemoryAllocation");
  EXPECT_EQ(cuda_error_name(false, 2), "CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_EQ(cuda_error_name(true, 123456), "CUDA error 123456");
}

}  // namespace
}  // namespace igt
