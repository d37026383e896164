set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)  # the build folder may be copied to a machine with a GPU

add_executable(api_user api_user.c)
target_link_libraries(api_user PRIVATE igt-api)

if(NOT IGT_OPENCL_LOADER)
  return()
endif()

function(igt_opencl_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE dep::opencl "${IGT_OPENCL_LOADER}" Threads::Threads ${ARGN})
endfunction()

igt_opencl_program(opencl_cases)
igt_opencl_program(opencl_steps igt-api)

add_library(opencl_plugin MODULE opencl_plugin.cpp)
target_link_libraries(opencl_plugin PRIVATE dep::opencl "${IGT_OPENCL_LOADER}")
set_target_properties(opencl_plugin PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

if(IGT_NVTX_INCLUDE)
  igt_opencl_program(nvtx_cases igt-api ${CMAKE_DL_LIBS})
  target_include_directories(nvtx_cases SYSTEM PRIVATE "${IGT_NVTX_INCLUDE}")
endif()
