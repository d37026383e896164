igt_layer(record descendants.cpp survivors.cpp device_registry.cpp disk_writer.cpp injection.cpp
          linker.cpp listener.cpp program.cpp range_tracker.cpp recording.cpp
          rings.cpp signals.cpp timeout.cpp watcher.cpp
          counters/attribution.cpp counters/counter_hub.cpp counters/curves.cpp
          counters/exact_ledger.cpp counters/polled_device.cpp counters/readings.cpp
          power/energy_ledger.cpp power/meter.cpp power/power_recorder.cpp power/sampler.cpp)
target_link_libraries(igt_record PUBLIC igt_format igt_gpu)

if(BUILD_PROF OR BUILD_MEM)
  igt_layer(symbols stacks/host_symbols.cpp stacks/stack_table.cpp stacks/tidying.cpp)
  target_link_libraries(igt_symbols PUBLIC igt_record dep::dw)
endif()

if(BUILD_PROF)
  igt_layer(prof_record control.cpp dump.cpp flight_recorder.cpp rank_facts.cpp recorder.cpp
            kernel_builds.cpp stream_decoder.cpp debug/stop_server.cpp
            attach/attachee.cpp attach/borrowing.cpp attach/ptrace_rights.cpp
            attach/stopped_thread.cpp
            stacks/address_space.cpp stacks/code_file.cpp stacks/frame_ids.cpp
            stacks/host_sampler.cpp stacks/perf_event.cpp stacks/sampled_process.cpp
            stacks/sampled_thread.cpp stacks/unwinder.cpp)
  target_link_libraries(igt_prof_record PUBLIC igt_symbols)
endif()

if(BUILD_MEM)
  igt_layer(mem_record mem/ledger.cpp mem/mem_recorder.cpp mem/mem_sink.cpp)
  target_link_libraries(igt_mem_record PUBLIC igt_symbols)
endif()
