if(NOT IGT_HAS_CUDART AND NOT IGT_OPENCL_LOADER)
  message(STATUS "igt: not building gaussian_demo: it needs nvcc or ocl-icd-opencl-dev")
  return()
endif()

add_executable(gaussian_demo faults.cpp main.cpp reference.cpp)
target_link_libraries(gaussian_demo PRIVATE igt-api-static)
target_compile_options(gaussian_demo PRIVATE -g -fno-optimize-sibling-calls)  # for whole stacks
igt_link_portably(gaussian_demo)

if(IGT_HAS_CUDART)
  igt_cuda_source(gaussian_demo cuda_device.cu)
  target_compile_definitions(gaussian_demo PRIVATE WITH_CUDA)
endif()

if(IGT_OPENCL_LOADER)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cl)
  file(READ kernels.cl kernels)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/kernels.draft"
       "R\"kernels(#line 1 \"kernels.cl\"\n${kernels})kernels\"\n")
  configure_file("${CMAKE_CURRENT_BINARY_DIR}/kernels.draft" kernels.inc COPYONLY)
  target_sources(gaussian_demo PRIVATE opencl_device.cpp)
  target_include_directories(gaussian_demo PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(gaussian_demo PRIVATE WITH_OPENCL)
  target_link_libraries(gaussian_demo PRIVATE dep::opencl "${IGT_OPENCL_LOADER}")
endif()

# The tarball has an OpenCL loader beside it.
set_target_properties(gaussian_demo PROPERTIES INSTALL_RPATH "$ORIGIN"
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/igt/examples")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK ../lib/igt/examples/gaussian_demo "${PROJECT_BINARY_DIR}/bin/gaussian_demo"
     SYMBOLIC)
install(TARGETS gaussian_demo RUNTIME DESTINATION lib/igt/examples)
