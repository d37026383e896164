include(declarations.cmake)

add_library(igt_debug_logic STATIC object_list.cpp opencl_arguments.cpp values.cpp)
target_include_directories(igt_debug_logic PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(igt_debug_logic PUBLIC igt_format)
igt_write_opencl_declarations("${IGT_OPENCL_INCLUDE}/CL/cl.h")

target_sources(igt-collect PRIVATE debugger.cpp opencl_calls.cpp opencl_objects.cpp)
target_link_libraries(igt-collect PRIVATE igt_debug_logic)

if(IGT_HAS_CUDA)
  igt_write_cuda_declarations("${IGT_CUDA_INCLUDE}" "${IGT_CUPTI_INCLUDE}")
  target_sources(igt_debug_logic PRIVATE cuda_arguments.cpp cuda_objects.cpp)
  target_link_libraries(igt_debug_logic PUBLIC dep::cuda_headers)
  target_sources(igt-collect PRIVATE cuda_calls.cpp)
endif()
igt_compile_by_folder(igt_debug_logic)
