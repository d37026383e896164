igt_layer(gpu device/occupancy.cpp drivers/cuda_files.cpp drivers/cupti_search.cpp
          drivers/opencl_loader.cpp drivers/probes.cpp
          machine.cpp metrics/formula.cpp metrics/launch_variables.cpp
          metrics/local_chips.cpp metrics/plan.cpp metrics/vocabulary.cpp metrics/nvidia/quantities.cpp)
target_sources(igt_gpu PRIVATE binary/core_dump.cpp binary/cubin_lines.cpp binary/elf_image.cpp
               binary/line_program.cpp binary/memory_instruction.cpp drivers/sanitizer_search.cpp)
target_sources(igt_gpu PRIVATE device/architecture.cpp device/tuning.cpp)
target_sources(igt_gpu PRIVATE sensors/hwmon_sensor.cpp sensors/jetson_sensor.cpp
               sensors/nvml_sensor.cpp sensors/search.cpp sensors/sysfs.cpp)
target_link_libraries(igt_gpu PUBLIC igt_base)

if(BUILD_KERN)
  igt_layer(kernels kernels/amd_code_object.cpp kernels/amd_instructions.cpp kernels/archive.cpp
            kernels/binary.cpp kernels/cubin.cpp kernels/disassembly.cpp kernels/fatbin.cpp
            kernels/member.cpp kernels/member_reader.cpp kernels/offload_bundle.cpp kernels/ptx.cpp
            kernels/sass.cpp kernels/triton.cpp kernels/unpack.cpp)
  target_link_libraries(igt_kernels PUBLIC igt_gpu
                        PRIVATE dep::lz4 dep::msgpack dep::rapidjson dep::zlib dep::zstd)
endif()

if(IGT_HAS_COUNTERS)
  target_sources(igt_gpu PRIVATE metrics/nvidia/counter_config.cpp metrics/nvidia/nvidia_chip.cpp
                 metrics/nvidia/profiler_api.cpp)
  target_link_libraries(igt_gpu PRIVATE dep::cuda_headers)
else()
  target_sources(igt_gpu PRIVATE metrics/nvidia/not_built.cpp)
endif()
