# The part that needs no driver, which the tests link too.
add_library(igt_mem_logic STATIC blame.cpp pointer_bounds.cpp range_table.cpp registry.cpp)
target_link_libraries(igt_mem_logic PUBLIC igt_format)

igt_sources(opencl opencl)
igt_sources(shim ../shim)
igt_injected_library(igt-mem-checker mem checker.cpp stacks.cpp ${opencl} ${shim}
  allocators/blocks.cpp allocators/named.cpp allocators/nvtx_memory.cpp allocators/pytorch.cpp)
set_target_properties(igt-mem-checker PROPERTIES OUTPUT_NAME igt-mem)
target_link_libraries(igt-mem-checker PRIVATE igt_collect_runtime igt_mem_logic)
target_link_options(igt-mem-checker PRIVATE LINKER:-Bsymbolic)
igt_export_only(igt-mem-checker exports.map)

# Their getenv runs before any sanitizer's runtime is ready.
set_source_files_properties(../shim/kept.cpp ../shim/opencl_watch.cpp ../shim/shim.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=all)
# These define the C library's own functions.
set_source_files_properties(${shim} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON)

if(NOT IGT_HAS_NVCC)
  target_sources(igt-mem-checker PRIVATE cuda/not_built.cpp)
  igt_compile_by_folder(igt-mem-checker)
  return()
endif()

# Compiles NAME.cu into a file with that extension, which `user` then embeds.
function(igt_embedded_gpu_code name extension user)
  get_filename_component(stem ${name} NAME)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${stem}.${extension}")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu")
  file(GLOB_RECURSE layouts "${PROJECT_SOURCE_DIR}/src/*_layout.h")
  file(GLOB logic order/*.h)
  add_custom_command(OUTPUT "${output}" VERBATIM
    DEPENDS "${source}" ${layouts} ${logic} cuda/faults/publishing.h cuda/inline/suspect.h marks.h
    COMMAND "${IGT_NVCC}" -std=c++17 --${extension} -Wno-deprecated-gpu-targets
            "-I${PROJECT_SOURCE_DIR}/src" ${ARGN} "${source}" -o "${output}")
  target_sources(igt-mem-checker PRIVATE "${output}")
  igt_embedded_file(igt-mem-checker "${output}" ${user})
endfunction()

igt_sources(cuda cuda EXCEPT cuda/not_built cuda/exact/)
target_sources(igt-mem-checker PRIVATE ${cuda})
igt_embedded_file(igt-mem-checker "${CMAKE_CURRENT_SOURCE_DIR}/allocators/cupy_pool.py" allocators/cupy.cpp)
target_link_libraries(igt-mem-checker PRIVATE igt_cuda_hooks igt_ptx igt_containers dep::xxhash)
igt_embedded_gpu_code(cuda/guard/zone_kernels fatbin cuda/guard/zone_marks.cpp -arch=all-major)
igt_embedded_gpu_code(cuda/inline/runtime ptx cuda/inline/rewriting.cpp -arch=sm_75 -rdc=true)
igt_embedded_gpu_code(cuda/inline/watching_runtime ptx cuda/inline/watching.cpp -arch=sm_75 -rdc=true)
igt_embedded_gpu_code(cuda/inline/barrier_runtime ptx cuda/inline/waiting.cpp -arch=sm_75 -rdc=true)

if(IGT_HAS_SANITIZER)
  target_sources(igt-mem-checker PRIVATE cuda/exact/exact_check.cpp
                 cuda/exact/modules.cpp)
  target_include_directories(igt-mem-checker SYSTEM PRIVATE "${IGT_SANITIZER_INCLUDE}")
  igt_embedded_gpu_code(cuda/exact/patches fatbin cuda/exact/device_state.cpp -arch=all-major
                        --compile-as-tools-patch)
else()
  target_sources(igt-mem-checker PRIVATE cuda/exact/not_built.cpp)
endif()
igt_compile_by_folder(igt-mem-checker)
