# CUDA is optional. Its headers give the collector (IGT_HAS_CUDA), which links nothing of NVIDIA's.
# Those of 12.6 or later give hardware counters too (IGT_HAS_COUNTERS).
# nvcc gives igt mem for CUDA (IGT_HAS_NVCC), and with CUDA's static runtime the CUDA examples, tests
# and benchmarks (IGT_HAS_CUDART).
# compute-sanitizer's headers give its exact check (IGT_HAS_SANITIZER).

option(IGT_CUDA "Build the CUDA collector where CUDA's headers are found" ON)
set(IGT_CUDA_ROOT "" CACHE PATH "A CUDA toolkit or conda environment, to be searched first")
set(IGT_CUDA_ARCH "-arch=sm_75" CACHE STRING "nvcc's target for the examples and tests")

if(CMAKE_CROSSCOMPILING)
  set(IGT_NVCC_FLAGS "-ccbin=${CMAKE_CXX_COMPILER}")
endif()

set(IGT_HAS_CUDA OFF)
set(IGT_HAS_COUNTERS OFF)
set(IGT_HAS_NVCC OFF)
set(IGT_HAS_CUDART OFF)
set(IGT_HAS_SANITIZER OFF)
if(IGT_CUDA)
  set(roots ${IGT_CUDA_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
  set(fallbacks /usr/local/cuda /opt/cuda $ENV{CONDA_PREFIX} "${PROJECT_SOURCE_DIR}/.deps/cuda")
  find_program(IGT_NVCC nvcc HINTS ${roots} PATHS ${fallbacks} PATH_SUFFIXES bin)
  if(IGT_NVCC)
    get_filename_component(toolkit "${IGT_NVCC}" REALPATH)
    get_filename_component(toolkit "${toolkit}/../.." ABSOLUTE)
    list(APPEND roots "${toolkit}")
  endif()
  # The headers are the same on every architecture.
  set(targets targets/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux targets/sbsa-linux . extras/CUPTI)
  list(TRANSFORM targets APPEND /include OUTPUT_VARIABLE includes)
  list(TRANSFORM targets APPEND /lib OUTPUT_VARIABLE libraries)
  set(where HINTS ${roots} PATHS ${fallbacks} PATH_SUFFIXES)
  find_path(IGT_CUDA_INCLUDE driver_types.h ${where} ${includes})
  find_path(IGT_CUDA_CRT_INCLUDE crt/host_defines.h ${where} ${includes})
  find_path(IGT_CUPTI_INCLUDE cupti.h ${where} ${includes})
  find_path(IGT_NVTX_INCLUDE nvtx3/nvToolsExt.h ${where} ${includes})
  find_path(IGT_SANITIZER_INCLUDE sanitizer_patching.h HINTS ${roots}
            PATHS ${fallbacks} "${PROJECT_SOURCE_DIR}/.deps/sanitizer"
            PATH_SUFFIXES compute-sanitizer/include)
  find_library(IGT_CUDART_STATIC libcudart_static.a ${where} lib64 ${libraries})
endif()

if(IGT_CUDA AND IGT_CUDA_INCLUDE AND IGT_CUDA_CRT_INCLUDE AND IGT_CUPTI_INCLUDE)
  file(STRINGS "${IGT_CUDA_INCLUDE}/cuda.h" version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${version}")
  if(version GREATER_EQUAL 12000)
    set(IGT_HAS_CUDA ON)
  endif()
endif()

if(IGT_HAS_CUDA)
  add_library(dep::cuda_headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(dep::cuda_headers INTERFACE "${IGT_CUDA_INCLUDE}"
                             "${IGT_CUDA_CRT_INCLUDE}" "${IGT_CUPTI_INCLUDE}")
  message(STATUS "igt: building the CUDA collector with the headers in ${IGT_CUDA_INCLUDE}")
  if(EXISTS "${IGT_CUPTI_INCLUDE}/cupti_range_profiler.h")
    set(IGT_HAS_COUNTERS ON)
  else()
    message(STATUS "igt: building WITHOUT hardware counters: they need the headers of CUDA 12.6")
  endif()
else()
  message(STATUS "igt: building WITHOUT the CUDA collector: no CUDA 12 or 13 headers with cupti.h "
                 "(set -DIGT_CUDA_ROOT). OpenCL works.")
endif()

if(IGT_HAS_CUDA AND IGT_NVCC)
  set(IGT_HAS_NVCC ON)
  if(IGT_CUDART_STATIC)
    set(IGT_HAS_CUDART ON)
  endif()
  if(IGT_SANITIZER_INCLUDE)
    file(STRINGS "${IGT_SANITIZER_INCLUDE}/sanitizer_callbacks.h" recent REGEX "hApiStream")
  endif()
  if(recent)
    set(IGT_HAS_SANITIZER ON)
  else()
    message(STATUS "igt: building WITHOUT 'igt mem --check exact': it needs the headers of a "
                   "recent compute-sanitizer (scripts/install-deps --cuda)")
  endif()
endif()

# Adds a .cu file to a target; further arguments go to nvcc. CMake's own CUDA support needs a newer
# CMake for CUDA 13, and a complete toolkit.
function(igt_cuda_source target source)
  get_filename_component(name "${source}" NAME_WE)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
  file(GLOB headers "${CMAKE_CURRENT_SOURCE_DIR}/*.h")
  add_custom_command(OUTPUT "${object}" DEPENDS "${source}" ${headers} VERBATIM
    COMMAND "${IGT_NVCC}" -std=c++17 -O2 -lineinfo ${IGT_CUDA_ARCH} ${IGT_NVCC_FLAGS}
            -Wno-deprecated-gpu-targets
            -g -Xcompiler=-fPIC,-Wall "-I${PROJECT_SOURCE_DIR}/include" ${ARGN}
            -c "${source}" -o "${object}")
  target_sources(${target} PRIVATE "${object}")
  target_link_libraries(${target} PRIVATE "${IGT_CUDART_STATIC}" Threads::Threads rt
                        ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
