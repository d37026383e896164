igt_layer(record descendants.cpp device_registry.cpp disk_writer.cpp injection.cpp
          linker.cpp listener.cpp program.cpp range_tracker.cpp recorder.cpp recording.cpp
          rings.cpp signals.cpp stream_decoder.cpp watcher.cpp
          counters/attribution.cpp counters/counter_hub.cpp counters/curves.cpp
          counters/exact_ledger.cpp counters/polled_device.cpp counters/readings.cpp
          power/energy_ledger.cpp power/meter.cpp power/power_recorder.cpp power/sampler.cpp)
target_link_libraries(igt_record PUBLIC igt_format igt_gpu)

if(BUILD_MEM)
  igt_layer(mem_record mem/host_symbols.cpp mem/ledger.cpp mem/mem_recorder.cpp mem/mem_sink.cpp
            mem/stack_table.cpp)
  target_link_libraries(igt_mem_record PUBLIC igt_record PRIVATE dep::dw)
endif()
