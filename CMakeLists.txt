cmake_minimum_required(VERSION 3.18)
project(igt VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_PROF "Build igt prof and its collectors" ON)
option(BUILD_MEM "Build igt mem and its checker" ON)
option(BUILD_KERN "Build igt kern" ON)
option(BUILD_POWER "Build igt power" ON)
option(BUILD_EXAMPLES "Build gaussian_demo and kernel_cache.bin" ON)
option(IGT_TESTS "Build the tests and benchmarks" OFF)
option(IGT_UNITY "Compile the files of each folder together, and common headers once" ON)
option(IGT_WERROR "Treat warnings as errors" OFF)
set(IGT_SANITIZE "" CACHE STRING "A list for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build folder is laid out like an installed tree, so igt finds its parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME common)

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Viewer.cmake)

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${IGT_WERROR}>:-Werror>)
# GCC 12 takes the alternatives that a std::variant does not hold for uninitialised values.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(IGT_SANITIZE)
  add_compile_options(-fsanitize=${IGT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${IGT_SANITIZE})
endif()

# For what is shipped. A sanitizer must see the calls into the C++ runtime, so it gets the shared one.
function(igt_link_portably target)
  if(NOT IGT_SANITIZE)
    target_link_libraries(${target} PRIVATE igt_old_glibc)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

add_library(igt_options INTERFACE)
target_include_directories(igt_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(igt_options INTERFACE -ffunction-sections -fdata-sections)

# The .cpp files in and under a folder, less those whose path from here starts with `except`.
function(igt_sources variable folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" EXCEPT)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
       "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
  list(TRANSFORM sources REPLACE "^\\./" "")
  foreach(start IN LISTS given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${start}")
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

include(cmake/BuildSpeed.cmake)

# A static library of those files, from which each program takes only what it uses.
function(igt_layer name)
  igt_sources(sources ${ARGN})
  add_library(igt_${name} STATIC ${sources})
  target_link_libraries(igt_${name} PUBLIC igt_options)
  igt_compile_by_folder(igt_${name})
endfunction()

# A folder may include only those before it; scripts/check-layers enforces that.
foreach(layer base gpu stacks format model collect record trace analysis present cli remote tools)
  add_subdirectory(src/${layer})
endforeach()
if(BUILD_EXAMPLES)
  add_subdirectory(examples/gaussian_demo)
  add_subdirectory(examples/kernel_cache)
endif()
if(IGT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

add_subdirectory(packaging)
