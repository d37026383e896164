#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdexcept>

#include "pipeline.h"

namespace {

// In the order of Stage.
constexpr std::array kKernelNames{"rgb_to_gray", "blur_naive", "blur_tiled_rows",
                                  "blur_tiled_columns", "downsample"};

void check(cl_int result) {
  if (result != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(result));
}

cl_device_id find_device(cl_device_type type) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    cl_device_id device = nullptr;
    if (platform != nullptr && clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) {
      return device;
    }
  }
  return nullptr;
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, const Weights& weights, bool with_lines) : device_(device) {
    cl_int result = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &result);
    check(result);
    queue_ = clCreateCommandQueue(context_, device, 0, &result);
    check(result);
    const char* source =
#include "kernels.inc"
        ;
    program_ = clCreateProgramWithSource(context_, 1, &source, nullptr, &result);
    check(result);
    auto options = "-DRADIUS=" + std::to_string(kRadius) + " -DTILE=" + std::to_string(kTile);
    // What nvcc's -lineinfo is for CUDA. PoCL keeps lines only in code that it has not optimised.
    if (with_lines) options += " -g -cl-opt-disable";
    check(clBuildProgram(program_, 1, &device, options.c_str(), nullptr, nullptr));
    for (const char* kernel : kKernelNames) {
      kernels_.push_back(clCreateKernel(program_, kernel, &result));
      check(result);
    }
    weights_ = allocate(sizeof weights);
    upload(weights_, 0, weights.data(), sizeof weights);
  }

  ~OpenClDevice() override {
    clReleaseMemObject(memory(weights_));
    for (cl_kernel kernel : kernels_) clReleaseKernel(kernel);
    clReleaseProgram(program_);
    clReleaseCommandQueue(queue_);
    clReleaseContext(context_);
  }

  std::string name() const override {
    std::array<char, 256> text{};
    check(clGetDeviceInfo(device_, CL_DEVICE_NAME, text.size(), text.data(), nullptr));
    return std::string("OpenCL, ") + text.data();
  }

  Buffer allocate(size_t bytes) override {
    cl_int result = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &result);
    check(result);
    return buffer;
  }

  void release(Buffer buffer) override { check(clReleaseMemObject(memory(buffer))); }
  void wait() override { check(clFinish(queue_)); }

  void clear(Buffer buffer, size_t bytes) override {
    const float zero = 0;
    check(clEnqueueFillBuffer(queue_, memory(buffer), &zero, sizeof zero, 0, bytes, 0, nullptr,
                              nullptr));
  }

  void upload(Buffer to, size_t offset, const void* from, size_t bytes) override {
    check(clEnqueueWriteBuffer(queue_, memory(to), CL_TRUE, offset, bytes, from, 0, nullptr,
                               nullptr));
  }

  void download(void* to, Buffer from, size_t bytes) override {
    check(clEnqueueReadBuffer(queue_, memory(from), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr));
  }

  bool launch(const Launch& launch) override {
    cl_kernel kernel = kernels_[static_cast<size_t>(launch.stage)];
    cl_uint index = 0;
    const auto pass = [&](const auto& value) {
      check(clSetKernelArg(kernel, index++, sizeof value, &value));
    };
    pass(launch.input);
    pass(launch.output);
    pass(launch.width);
    pass(launch.height);
    pass(weights_);
    const auto tile = static_cast<size_t>(launch.tile);
    const std::array local{tile, tile};
    const std::array global{tile * launch.blocks(launch.width),
                            tile * launch.blocks(launch.height)};
    return clEnqueueNDRangeKernel(queue_, kernel, 2, nullptr, global.data(), local.data(), 0,
                                  nullptr, nullptr) == CL_SUCCESS;
  }

 private:
  static cl_mem memory(Buffer buffer) { return static_cast<cl_mem>(buffer); }

  cl_device_id device_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  std::vector<cl_kernel> kernels_;
  Buffer weights_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_opencl(const Weights& weights, bool with_lines) {
  cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
  with_lines &= device == nullptr;  // a GPU's compiler may refuse the options
  if (device == nullptr) device = find_device(CL_DEVICE_TYPE_ALL);
  return device != nullptr ? std::make_unique<OpenClDevice>(device, weights, with_lines) : nullptr;
}
