// An OpenCL layer that stands for a driver with extension functions of its own, and which refuses
// a range that leaves an SVM allocation.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>

namespace {

cl_icd_dispatch next, own;

std::map<const char*, size_t>& sizes() {
  static std::map<const char*, size_t> all;
  return all;
}

bool overruns(const void* address, size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  auto found = sizes().upper_bound(start);
  if (found == sizes().begin()) return false;
  const char* end = (--found)->first;
  end += found->second;
  return start < end && start + bytes > end;
}

// Its last arguments come on the stack.
cl_int enqueue_sum(cl_command_queue /*queue*/, int a, int b, int c, int d, int e, int f, int* sum) {
  if (sum == nullptr) return CL_INVALID_VALUE;
  *sum = a + b + c + d + e + f;
  return CL_SUCCESS;
}

cl_int do_nothing() { return CL_SUCCESS; }

void* extension(cl_platform_id platform, const char* text) {
  const std::string_view name = text;
  if (name == "clEnqueueMemcpyTEST") return reinterpret_cast<void*>(enqueue_sum);
  if (name == "clSetKernelArgPointerTEST")
    return reinterpret_cast<void*>(next.clSetKernelArgSVMPointer);
  if (name == "clEnqueueAcquireTEST" || name == "clUpdateMutableCommandsKHR")
    return reinterpret_cast<void*>(do_nothing);
  return next.clGetExtensionFunctionAddressForPlatform(platform, text);
}

}  // namespace

#pragma GCC visibility push(default)

cl_int clGetLayerInfo(cl_layer_info /*param_name*/, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof next / sizeof(void*));
  std::memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void*));
  own = next;
  own.clGetExtensionFunctionAddressForPlatform = extension;
  own.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
    void* address = next.clSVMAlloc(context, flags, bytes, alignment);
    sizes()[static_cast<char*>(address)] = bytes;
    return address;
  };
  own.clSVMFree = [](cl_context context, void* address) {
    sizes().erase(static_cast<char*>(address));
    next.clSVMFree(context, address);
  };
  own.clEnqueueSVMMemcpy = [](cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                              size_t bytes, auto... rest) {
    if (overruns(to, bytes) || overruns(from, bytes)) return CL_INVALID_VALUE;
    return next.clEnqueueSVMMemcpy(queue, blocking, to, from, bytes, rest...);
  };
  own.clEnqueueSVMMemFill = [](cl_command_queue queue, void* to, const void* pattern,
                               size_t pattern_bytes, size_t bytes, auto... rest) {
    if (overruns(to, bytes)) return CL_INVALID_OPERATION;
    return next.clEnqueueSVMMemFill(queue, to, pattern, pattern_bytes, bytes, rest...);
  };
  own.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                          cl_int* result) -> cl_mem {
    if (!overruns(host, bytes)) return next.clCreateBuffer(context, flags, bytes, host, result);
    *result = CL_INVALID_BUFFER_SIZE;
    return nullptr;
  };
  *layer_dispatch_ret = &own;
  return CL_SUCCESS;
}
