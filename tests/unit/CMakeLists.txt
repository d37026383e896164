# The fuzz targets use this too.
add_library(igt_test_traces STATIC trace_builder.cpp)
target_include_directories(igt_test_traces PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(igt_test_traces PUBLIC igt_analysis)

find_package(GTest REQUIRED)
igt_find_library(rapidcheck rapidcheck.h rapidcheck librapidcheck-dev)

add_executable(unit_tests main.cpp property.cpp support.cpp
               accumulators_test.cpp base_test.cpp chunk_test.cpp diagnosis_test.cpp file_test.cpp
               hostile_file_test.cpp present_test.cpp range_tracker_test.cpp record_test.cpp
               ring_test.cpp stream_decoder_test.cpp summary_test.cpp timeline_test.cpp)
target_link_libraries(unit_tests PRIVATE igt_test_traces igt_present igt_record GTest::GTest
                                         dep::rapidcheck dep::rapidjson)
# Optimising the tests takes longer than it saves in running them.
target_compile_options(unit_tests PRIVATE -O0)
add_test(NAME unit_tests COMMAND unit_tests)
