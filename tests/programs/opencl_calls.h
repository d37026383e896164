// Checked OpenCL calls, for the test programs and the benchmark.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>

inline void check_at(cl_int result, int line) {
  if (result == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL error %d at line %d\n", result, line);
  std::exit(99);
}
#define CHECK(result) check_at(result, __LINE__)

// Calls a function that returns a handle and reports through its last argument.
template <class Function, class... Argument>
auto create(Function function, Argument... arguments) {
  cl_int result = CL_SUCCESS;
  auto handle = function(arguments..., &result);
  CHECK(result);
  return handle;
}

template <class Value, class Getter, class Subject>
Value info(Getter getter, Subject subject, cl_uint what) {
  Value value{};
  CHECK(getter(subject, what, sizeof(Value), &value, nullptr));
  return value;
}

// By its number on the first platform that has any of that type. Null where there is none.
inline cl_device_id device_of_type(cl_device_type type, size_t number = 0) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 16> devices{};
    if (platform != nullptr &&
        clGetDeviceIDs(platform, type, devices.size(), devices.data(), nullptr) == CL_SUCCESS) {
      return number < devices.size() ? devices[number] : nullptr;
    }
  }
  return nullptr;
}

inline cl_device_id find_device(size_t number = 0) {
  if (cl_device_id device = device_of_type(CL_DEVICE_TYPE_ALL, number)) return device;
  std::fputs("no OpenCL device\n", stderr);
  std::exit(99);
}
