option(IGT_LIBFUZZER "Build the libFuzzer programs; scripts/fuzz sets this" OFF)

add_library(igt_fuzz_targets STATIC file_target.cpp import_targets.cpp messages_target.cpp
            read_everything.cpp rows_target.cpp)
target_link_libraries(igt_fuzz_targets PUBLIC igt_test_traces igt_present igt_record
                                       PRIVATE dep::rapidjson)
target_compile_options(igt_fuzz_targets PRIVATE -O1)

find_package(GTest REQUIRED)
add_executable(mutation_tests mutation_test.cpp)
target_link_libraries(mutation_tests PRIVATE igt_fuzz_targets GTest::GTest GTest::Main)
add_test(NAME mutation_tests COMMAND mutation_tests)

set(targets File Rows Messages Foreign Database)
if(BUILD_KERN)
  list(APPEND targets Binary Launches)
  target_sources(igt_fuzz_targets PRIVATE kern_targets.cpp)
  target_link_libraries(igt_fuzz_targets PRIVATE igt_kern_tool)
  target_compile_definitions(igt_fuzz_targets PUBLIC HAS_KERN)
endif()
if(BUILD_MEM)
  list(APPEND targets Ptx)
  target_sources(igt_fuzz_targets PRIVATE ptx_target.cpp)
  target_link_libraries(igt_fuzz_targets PRIVATE igt_ptx igt_containers)
  target_compile_definitions(igt_fuzz_targets PUBLIC HAS_MEM)
endif()
target_compile_definitions(igt_fuzz_targets PRIVATE
                           KERNELS="${PROJECT_SOURCE_DIR}/tests/data/kernels")

if(IGT_LIBFUZZER)
  foreach(target ${targets})
    string(TOLOWER "fuzz_${target}" program)
    add_executable(${program} libfuzzer_main.cpp)
    target_compile_definitions(${program} PRIVATE IGT_FUZZ_TARGET=k${target})
    target_link_libraries(${program} PRIVATE igt_fuzz_targets)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
