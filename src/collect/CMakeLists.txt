# Writes `{code, "NAME"},` for each line of a vendor's header that matches. The first group of the
# pattern is the name, the second the code.
function(igt_list_errors header pattern output)
  file(STRINGS "${header}" lines REGEX "${pattern}")
  set(text "")
  foreach(line IN LISTS lines)
    if(line MATCHES "${pattern}")
      string(APPEND text "{${CMAKE_MATCH_2}, \"${CMAKE_MATCH_1}\"},\n")
    endif()
  endforeach()
  file(GENERATE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/${output}" CONTENT "${text}")
endfunction()

# A library for other people's processes: it brings no C++ runtime and is never unloaded.
function(igt_injected_library name package)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE igt_options ${CMAKE_DL_LIBS})
  igt_link_portably(${name})
  target_link_options(${name} PRIVATE
                      LINKER:--exclude-libs,ALL,--as-needed,--gc-sections,-z,nodelete)
  set_target_properties(${name} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/igt")
  install(TARGETS ${name} LIBRARY DESTINATION lib/igt COMPONENT ${package})
endfunction()

function(igt_export_only target script)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
endfunction()

igt_list_errors("${IGT_OPENCL_INCLUDE}/CL/cl.h" "^#define (CL_[A-Z_]+) +(-[0-9]+) *$"
                opencl_errors.inc)

# What the tracer and the memory checker share.
add_library(igt_collect_common OBJECT common/flusher.cpp common/gate.cpp common/host_stacks.cpp
            common/range_filter.cpp common/rebind.cpp common/stream.cpp common/unwinding.cpp
            opencl/dispatch.cpp opencl/extensions.cpp)
target_include_directories(igt_collect_common PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(igt_collect_common PUBLIC igt_format igt_gpu dep::opencl)

igt_injected_library(igt-opencl common opencl/preload.cpp)
target_link_libraries(igt-opencl PRIVATE dep::opencl)
igt_export_only(igt-opencl opencl/preload.map)

if(BUILD_MEM)
  add_subdirectory(mem)
endif()
if(NOT BUILD_PROF)
  return()
endif()

igt_injected_library(igt-collect prof common/attach.cpp common/nvtx.cpp common/rank.cpp
  common/user_api.cpp opencl/attach.cpp
  opencl/allocations.cpp opencl/commands.cpp opencl/layer.cpp opencl/object_state.cpp
  opencl/objects.cpp opencl/pending.cpp opencl/queues.cpp)
target_link_libraries(igt-collect PRIVATE igt_collect_common)
target_link_options(igt-collect PRIVATE LINKER:-Bsymbolic)
igt_export_only(igt-collect exports.map)

if(IGT_HAS_CUDA)
  igt_list_errors("${IGT_CUDA_INCLUDE}/driver_types.h" "^ +(cudaError[A-Za-z]+) += +([0-9]+)"
                  cuda_runtime_errors.inc)
  igt_list_errors("${IGT_CUDA_INCLUDE}/cuda.h" "^ +(CUDA_ERROR_[A-Z_]+) += +([0-9]+)"
                  cuda_driver_errors.inc)
  add_library(igt_cuda_logic STATIC cuda/decode.cpp cuda/functions.cpp
              cuda/counters/schedule.cpp cuda/counters/selection.cpp)
  target_include_directories(igt_cuda_logic PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(igt_cuda_logic PUBLIC igt_format igt_gpu dep::cuda_headers)
  target_sources(igt-collect PRIVATE cuda/activity.cpp cuda/calls.cpp cuda/cupti.cpp
                 cuda/devices.cpp cuda/graph_launchers.cpp cuda/held_buffers.cpp
                 cuda/hidden_frees.cpp cuda/loaded_kernels.cpp cuda/tracer.cpp
                 cuda/injection.cpp cuda/virtual_memory.cpp cuda/counters/counters.cpp)
  if(IGT_HAS_COUNTERS)
    set(kinds exact_counters pc_sampler pm_sampler polled_counters poller precautions
              range_session source_counters source_lines)
  else()
    set(kinds not_built)
  endif()
  list(TRANSFORM kinds REPLACE ".+" "cuda/counters/\\0.cpp")
  target_sources(igt-collect PRIVATE ${kinds})
  target_link_libraries(igt-collect PRIVATE igt_cuda_logic)
else()
  target_sources(igt-collect PRIVATE cuda/not_built.cpp)
endif()

add_subdirectory(debug)

igt_injected_library(igt-shim prof shim/kept.cpp shim/next_program.cpp
                     shim/opencl_watch.cpp shim/shim.cpp shim/signals.cpp)
# It is in processes that have no sanitizer's runtime, such as the shell.
target_compile_options(igt-shim PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(igt-shim PRIVATE -fno-sanitize=all)
