# Most of a file's time goes to headers and templates that its neighbours use too.

if(IGT_UNITY)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/common_headers.cpp" CONTENT "")
  add_library(igt_common_headers OBJECT "${PROJECT_BINARY_DIR}/common_headers.cpp")
  target_link_libraries(igt_common_headers PRIVATE igt_options dep::fmt Threads::Threads)
  set(headers algorithm array atomic cmath deque fmt/core.h functional map memory mutex optional
              set string unordered_map variant vector)
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(igt_common_headers PRIVATE ${headers})
endif()

# A file with options of its own is compiled alone, and reads those headers as text.
function(igt_compile_by_folder target)
  if(NOT IGT_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        PCH_WARN_INVALID OFF)
  target_precompile_headers(${target} REUSE_FROM igt_common_headers)
  # GCC takes each file of such a group for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder "top/${source}" DIRECTORY)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For code that runs once in a command, such as reading its options.
function(igt_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
