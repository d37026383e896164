# The fuzz targets use this too.
add_library(igt_test_traces STATIC trace_builder.cpp)
target_include_directories(igt_test_traces PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(igt_test_traces PUBLIC igt_analysis)
