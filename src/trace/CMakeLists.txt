igt_layer(trace timeline.cpp trace.cpp)
target_link_libraries(igt_trace PUBLIC igt_format)
