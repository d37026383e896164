igt_layer(gpu device/occupancy.cpp drivers/cupti_search.cpp drivers/opencl_loader.cpp
          drivers/probes.cpp machine.cpp metrics/formula.cpp metrics/launch_variables.cpp
          metrics/local_chips.cpp metrics/plan.cpp metrics/vocabulary.cpp metrics/nvidia/quantities.cpp)
target_sources(igt_gpu PRIVATE binary/core_dump.cpp binary/cubin_lines.cpp binary/elf_image.cpp
               binary/line_program.cpp binary/memory_instruction.cpp drivers/sanitizer_search.cpp)
target_link_libraries(igt_gpu PUBLIC igt_base)

if(IGT_HAS_COUNTERS)
  target_sources(igt_gpu PRIVATE metrics/nvidia/counter_config.cpp metrics/nvidia/nvidia_chip.cpp
                 metrics/nvidia/profiler_api.cpp)
  target_link_libraries(igt_gpu PRIVATE dep::cuda_headers)
else()
  target_sources(igt_gpu PRIVATE metrics/nvidia/not_built.cpp)
endif()
