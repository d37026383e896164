# The demo's kernels as a file for igt kern to read: a fatbin from nvcc, or else a code object for
# an AMD GPU from clang.
set(demo "${PROJECT_SOURCE_DIR}/examples/gaussian_demo")
set(cache "${PROJECT_BINARY_DIR}/lib/igt/examples/kernel_cache.bin")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/igt/examples")
find_program(IGT_CLANG clang)
find_program(IGT_LLD ld.lld)

if(IGT_HAS_NVCC)
  add_custom_command(OUTPUT "${cache}" DEPENDS "${demo}/cuda_device.cu" "${demo}/pipeline.h" VERBATIM
    COMMAND "${IGT_NVCC}" -std=c++17 --fatbin -Xfatbin=-compress-all
            -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_87,code=sm_87
            -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90
            "${demo}/cuda_device.cu" -o "${cache}")
elseif(IGT_CLANG AND IGT_LLD)
  set(builtins "${CMAKE_CURRENT_SOURCE_DIR}/amd_builtins.cl")
  set(object "${CMAKE_CURRENT_BINARY_DIR}/kernels.o")
  add_custom_command(OUTPUT "${cache}" DEPENDS "${demo}/kernels.cl" "${builtins}" VERBATIM
    COMMAND "${IGT_CLANG}" -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -DRADIUS=4 -DTILE=16
            -cl-no-stdinc -include opencl-c-base.h -include "${builtins}"
            -c "${demo}/kernels.cl" -o "${object}"
    COMMAND "${IGT_LLD}" -shared "${object}" -o "${cache}")
else()
  message(STATUS "igt: not building kernel_cache.bin: it needs nvcc, or clang and lld")
  return()
endif()

add_custom_target(kernel_cache ALL DEPENDS "${cache}")
install(FILES "${cache}" DESTINATION lib/igt/examples COMPONENT kern)
