igt_layer(record demangle.cpp descendants.cpp device_registry.cpp disk_writer.cpp injection.cpp
          linker.cpp listener.cpp program.cpp range_tracker.cpp recorder.cpp recording.cpp
          signals.cpp stream_decoder.cpp streams.cpp)
target_link_libraries(igt_record PUBLIC igt_format igt_gpu PRIVATE dep::iberty)
