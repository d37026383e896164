set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)  # the build folder may be copied to a machine with a GPU

add_executable(api_user api_user.c)
target_link_libraries(api_user PRIVATE igt-api)

if(BUILD_PROF)
  foreach(name sampled_kernel refused_tensor)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE igt_collect_runtime ${CMAKE_DL_LIBS})
    target_link_options(${name} PRIVATE LINKER:--gc-sections)  # it is no OpenCL layer
  endforeach()
endif()

add_library(stand_in_nvml SHARED stand_in_nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-nvml")
target_link_libraries(stand_in_nvml PRIVATE igt_options)

# igt mem's tests look for lines and callers.
set(IGT_WHOLE_STACKS -g -fno-optimize-sibling-calls)

if(IGT_HAS_CUDART)
  add_library(stand_in_driver SHARED stand_in_driver.cpp)
  set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in")
  target_link_libraries(stand_in_driver PUBLIC dep::cuda_headers ${CMAKE_DL_LIBS})
  target_link_options(stand_in_driver PRIVATE LINKER:-Bsymbolic)
  if(TARGET igt_cuda_hooks)
    add_library(module_spy MODULE module_spy.cpp)
    set_target_properties(module_spy PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
    target_link_libraries(module_spy PRIVATE igt_cuda_hooks)
  endif()
  add_executable(driver_mem_cases driver_mem_cases.cpp)
  target_compile_options(driver_mem_cases PRIVATE ${IGT_WHOLE_STACKS})
  target_link_libraries(driver_mem_cases PRIVATE stand_in_driver)

  set(cases "${CMAKE_CURRENT_SOURCE_DIR}/kern_cases.cu")
  set(built "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kern_cases")
  add_custom_command(OUTPUT "${built}.fatbin" "${built}.o" "${built}.cubin" "${built}.linked"
    DEPENDS "${cases}" VERBATIM
    COMMAND "${IGT_NVCC}" --fatbin -gencode=arch=compute_75,code=sm_75
            -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90 "${cases}"
            -o "${built}.fatbin"
    COMMAND "${IGT_NVCC}" --cubin -arch=sm_90 -DHUGE_STACK "${cases}" -o "${built}.cubin"
    COMMAND "${IGT_NVCC}" --cubin -rdc=true -dlink -arch=sm_90 -DSPILLING_CALLEE -maxrregcount=64
            -Xnvlink=--suppress-stack-size-warning "${cases}" -o "${built}.linked"
    COMMAND "${IGT_NVCC}" -c -Xcompiler=-fPIC -arch=sm_90 "${cases}" -o "${built}.o")
  add_custom_target(kern_cases ALL DEPENDS "${built}.fatbin")
endif()

if(IGT_HAS_CUDA)
  add_library(stand_in_cupti SHARED stand_in_cupti.cpp)
  set_target_properties(stand_in_cupti PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-cupti")
  target_link_libraries(stand_in_cupti PUBLIC dep::cuda_headers ${CMAKE_DL_LIBS})
  foreach(name Unsubscribe Finalize EnableAllDomains GetResultString GetStreamIdEx SetThreadIdType
               ActivityRegisterTimestampCallback ActivitySetAttribute ActivityEnable ActivityDisable
               ActivityConfigureUnifiedMemoryCounter ActivityFlushPeriod ActivityFlushAll
               ActivityGetNumDroppedRecords)
    target_link_options(stand_in_cupti PRIVATE "LINKER:--defsym=cupti${name}=stand_in_nothing")
  endforeach()
  foreach(name cupti_debug_cases cupti_late_start)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE stand_in_cupti)
  endforeach()
endif()

if(NOT IGT_OPENCL_LOADER)
  return()
endif()

function(igt_opencl_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE dep::opencl "${IGT_OPENCL_LOADER}" Threads::Threads ${ARGN})
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  igt_opencl_program(mpi_steps MPI::MPI_CXX)
endif()
igt_opencl_program(opencl_cases)
igt_opencl_program(opencl_debug_cases)
target_compile_options(opencl_debug_cases PRIVATE ${IGT_WHOLE_STACKS})
igt_opencl_program(opencl_habits igt-api)
igt_opencl_program(opencl_steps igt-api)
igt_opencl_program(opencl_busy ${CMAKE_DL_LIBS})
igt_opencl_program(opencl_starved)
target_compile_options(opencl_starved PRIVATE ${IGT_WHOLE_STACKS} -fno-omit-frame-pointer)

add_library(pool_allocator SHARED pool_allocator.cpp)
set_target_properties(pool_allocator PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
igt_opencl_program(opencl_mem_cases igt-api pool_allocator ${CMAKE_DL_LIBS})
target_sources(opencl_mem_cases PRIVATE opencl_mem_correct.cpp opencl_mem_pools.cpp)
target_compile_options(opencl_mem_cases PRIVATE ${IGT_WHOLE_STACKS})

igt_opencl_program(opencl_extension_cases)
add_library(stand_in_layer MODULE stand_in_layer.cpp)
target_link_libraries(stand_in_layer PRIVATE dep::opencl)

add_library(opencl_plugin MODULE opencl_plugin.cpp)
target_link_libraries(opencl_plugin PRIVATE dep::opencl "${IGT_OPENCL_LOADER}")
set_target_properties(opencl_plugin stand_in_layer PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

if(IGT_NVTX_INCLUDE)
  igt_opencl_program(nvtx_cases igt-api ${CMAKE_DL_LIBS})
  target_include_directories(nvtx_cases SYSTEM PRIVATE "${IGT_NVTX_INCLUDE}")
  target_include_directories(opencl_mem_cases SYSTEM PRIVATE "${IGT_NVTX_INCLUDE}")
endif()

if(BUILD_MEM AND IGT_HAS_NVCC)
  add_executable(ptx_tool ptx_tool.cpp)
  target_link_libraries(ptx_tool PRIVATE igt_ptx)
  target_compile_definitions(ptx_tool PRIVATE
                             RUNTIMES="${PROJECT_BINARY_DIR}/src/collect/check/")
endif()
