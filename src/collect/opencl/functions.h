// OpenCL's core functions, each with its number of parameters and its category.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_layer.h>

#define IGT_OPENCL_FUNCTIONS(X)                          \
  X(clBuildProgram, 6, kBuild)                           \
  X(clCloneKernel, 2, kOther)                            \
  X(clCompileProgram, 9, kBuild)                         \
  X(clCreateBuffer, 5, kAllocate)                        \
  X(clCreateBufferWithProperties, 6, kAllocate)          \
  X(clCreateCommandQueue, 4, kOther)                     \
  X(clCreateCommandQueueWithProperties, 4, kOther)       \
  X(clCreateContext, 6, kOther)                          \
  X(clCreateContextFromType, 5, kOther)                  \
  X(clCreateImage, 6, kAllocate)                         \
  X(clCreateImage2D, 8, kAllocate)                       \
  X(clCreateImage3D, 10, kAllocate)                      \
  X(clCreateImageWithProperties, 7, kAllocate)           \
  X(clCreateKernel, 3, kOther)                           \
  X(clCreateKernelsInProgram, 4, kOther)                 \
  X(clCreatePipe, 6, kAllocate)                          \
  X(clCreateProgramWithBinary, 7, kOther)                \
  X(clCreateProgramWithBuiltInKernels, 5, kOther)        \
  X(clCreateProgramWithIL, 4, kOther)                    \
  X(clCreateProgramWithSource, 5, kOther)                \
  X(clCreateSampler, 5, kOther)                          \
  X(clCreateSamplerWithProperties, 3, kOther)            \
  X(clCreateSubBuffer, 5, kAllocate)                     \
  X(clCreateSubDevices, 5, kOther)                       \
  X(clCreateUserEvent, 2, kOther)                        \
  X(clEnqueueBarrier, 1, kWait)                          \
  X(clEnqueueBarrierWithWaitList, 4, kWait)              \
  X(clEnqueueCopyBuffer, 9, kCopy)                       \
  X(clEnqueueCopyBufferRect, 13, kCopy)                  \
  X(clEnqueueCopyBufferToImage, 9, kCopy)                \
  X(clEnqueueCopyImage, 9, kCopy)                        \
  X(clEnqueueCopyImageToBuffer, 9, kCopy)                \
  X(clEnqueueFillBuffer, 9, kCopy)                       \
  X(clEnqueueFillImage, 8, kCopy)                        \
  X(clEnqueueMapBuffer, 10, kCopy)                       \
  X(clEnqueueMapImage, 12, kCopy)                        \
  X(clEnqueueMarker, 2, kOther)                          \
  X(clEnqueueMarkerWithWaitList, 4, kOther)              \
  X(clEnqueueMigrateMemObjects, 7, kCopy)                \
  X(clEnqueueNDRangeKernel, 9, kLaunch)                  \
  X(clEnqueueNativeKernel, 10, kLaunch)                  \
  X(clEnqueueReadBuffer, 9, kCopy)                       \
  X(clEnqueueReadBufferRect, 14, kCopy)                  \
  X(clEnqueueReadImage, 11, kCopy)                       \
  X(clEnqueueSVMFree, 8, kAllocate)                      \
  X(clEnqueueSVMMap, 8, kCopy)                           \
  X(clEnqueueSVMMemFill, 8, kCopy)                       \
  X(clEnqueueSVMMemcpy, 8, kCopy)                        \
  X(clEnqueueSVMMigrateMem, 8, kCopy)                    \
  X(clEnqueueSVMUnmap, 5, kCopy)                         \
  X(clEnqueueTask, 5, kLaunch)                           \
  X(clEnqueueUnmapMemObject, 6, kCopy)                   \
  X(clEnqueueWaitForEvents, 3, kWait)                    \
  X(clEnqueueWriteBuffer, 9, kCopy)                      \
  X(clEnqueueWriteBufferRect, 14, kCopy)                 \
  X(clEnqueueWriteImage, 11, kCopy)                      \
  X(clFinish, 1, kWait)                                  \
  X(clFlush, 1, kOther)                                  \
  X(clGetCommandQueueInfo, 5, kOther)                    \
  X(clGetContextInfo, 5, kOther)                         \
  X(clGetDeviceAndHostTimer, 3, kOther)                  \
  X(clGetDeviceIDs, 5, kOther)                           \
  X(clGetDeviceInfo, 5, kOther)                          \
  X(clGetEventInfo, 5, kOther)                           \
  X(clGetEventProfilingInfo, 5, kOther)                  \
  X(clGetExtensionFunctionAddress, 1, kOther)            \
  X(clGetExtensionFunctionAddressForPlatform, 2, kOther) \
  X(clGetHostTimer, 2, kOther)                           \
  X(clGetImageInfo, 5, kOther)                           \
  X(clGetKernelArgInfo, 6, kOther)                       \
  X(clGetKernelInfo, 5, kOther)                          \
  X(clGetKernelSubGroupInfo, 8, kOther)                  \
  X(clGetKernelWorkGroupInfo, 6, kOther)                 \
  X(clGetMemObjectInfo, 5, kOther)                       \
  X(clGetPipeInfo, 5, kOther)                            \
  X(clGetPlatformIDs, 3, kOther)                         \
  X(clGetPlatformInfo, 5, kOther)                        \
  X(clGetProgramBuildInfo, 6, kOther)                    \
  X(clGetProgramInfo, 5, kOther)                         \
  X(clGetSamplerInfo, 5, kOther)                         \
  X(clGetSupportedImageFormats, 6, kOther)               \
  X(clLinkProgram, 9, kBuild)                            \
  X(clReleaseCommandQueue, 1, kOther)                    \
  X(clReleaseContext, 1, kOther)                         \
  X(clReleaseDevice, 1, kOther)                          \
  X(clReleaseEvent, 1, kOther)                           \
  X(clReleaseKernel, 1, kOther)                          \
  X(clReleaseMemObject, 1, kAllocate)                    \
  X(clReleaseProgram, 1, kOther)                         \
  X(clReleaseSampler, 1, kOther)                         \
  X(clRetainCommandQueue, 1, kOther)                     \
  X(clRetainContext, 1, kOther)                          \
  X(clRetainDevice, 1, kOther)                           \
  X(clRetainEvent, 1, kOther)                            \
  X(clRetainKernel, 1, kOther)                           \
  X(clRetainMemObject, 1, kOther)                        \
  X(clRetainProgram, 1, kOther)                          \
  X(clRetainSampler, 1, kOther)                          \
  X(clSVMAlloc, 4, kAllocate)                            \
  X(clSVMFree, 2, kAllocate)                             \
  X(clSetContextDestructorCallback, 3, kOther)           \
  X(clSetDefaultDeviceCommandQueue, 3, kOther)           \
  X(clSetEventCallback, 4, kOther)                       \
  X(clSetKernelArg, 4, kOther)                           \
  X(clSetKernelArgSVMPointer, 3, kOther)                 \
  X(clSetKernelExecInfo, 4, kOther)                      \
  X(clSetMemObjectDestructorCallback, 3, kOther)         \
  X(clSetProgramReleaseCallback, 3, kOther)              \
  X(clSetProgramSpecializationConstant, 4, kOther)       \
  X(clSetUserEventStatus, 2, kOther)                     \
  X(clUnloadCompiler, 0, kOther)                         \
  X(clUnloadPlatformCompiler, 1, kOther)                 \
  X(clWaitForEvents, 2, kWait)
