igt_layer(trace read_ahead.cpp timeline.cpp trace.cpp)
target_link_libraries(igt_trace PUBLIC igt_format)
