add_executable(make_trace make_trace.cpp)
target_link_libraries(make_trace PRIVATE igt_record)

if(IGT_OPENCL_LOADER)
  add_executable(opencl_loop opencl_loop.cpp)
  target_include_directories(opencl_loop PRIVATE "${PROJECT_SOURCE_DIR}/tests/programs")
  target_link_libraries(opencl_loop PRIVATE dep::opencl "${IGT_OPENCL_LOADER}")
endif()

if(IGT_HAS_NVCC)
  add_executable(cuda_loop)
  igt_cuda_source(cuda_loop cuda_loop.cu)
endif()
