# Third-party libraries, as dep::NAME. They are linked statically where the system has an archive,
# so that a build runs on machines that lack them.

macro(igt_require variable package)
  if(NOT ${variable})
    message(FATAL_ERROR "${package} is missing. Run scripts/install-deps, or install it yourself.")
  endif()
endmacro()

function(igt_find_headers name header package)
  string(TOUPPER "IGT_${name}_INCLUDE" folder)
  find_path(${folder} ${header})
  igt_require(${folder} ${package})
  add_library(dep::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dep::${name} INTERFACE "${${folder}}")
endfunction()

function(igt_find_library name header library package)
  igt_find_headers(${name} ${header} ${package})
  string(TOUPPER "IGT_${name}_LIBRARY" file)
  find_library(${file} NAMES lib${library}.a ${library})
  igt_require(${file} ${package})
  target_link_libraries(dep::${name} INTERFACE "${${file}}")
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(fmt QUIET)
igt_require(fmt_FOUND libfmt-dev)

igt_find_library(zstd zstd.h zstd libzstd-dev)
igt_find_library(utf8proc utf8proc.h utf8proc libutf8proc-dev)
igt_find_library(pcre2 pcre2.h pcre2-8 libpcre2-dev)
igt_find_library(iberty libiberty/demangle.h iberty libiberty-dev)
if(BUILD_MEM)
  igt_find_library(dw elfutils/libdwfl.h dw libdw-dev)
  igt_find_library(elf libelf.h elf libelf-dev)
  igt_find_library(zlib zlib.h z zlib1g-dev)
  igt_find_library(lzma lzma.h lzma liblzma-dev)
  igt_find_library(bzip2 bzlib.h bz2 libbz2-dev)
  target_link_libraries(dep::dw INTERFACE dep::elf dep::zlib dep::lzma dep::bzip2 dep::zstd)
endif()
igt_find_headers(xxhash xxhash.h libxxhash-dev)
igt_find_headers(cli11 CLI/CLI.hpp libcli11-dev)
igt_find_headers(toml toml++/toml.h libtomlplusplus-dev)
igt_find_headers(rapidjson rapidjson/prettywriter.h rapidjson-dev)
if(IGT_SANITIZE)  # RapidJSON 1.1.0 adds to a null pointer to learn that its stack is empty
  target_compile_options(dep::rapidjson INTERFACE -fno-sanitize=pointer-overflow)
endif()
igt_find_headers(opencl CL/cl_layer.h opencl-c-headers)

# Only the examples, tests and benchmarks link a loader.
find_library(IGT_OPENCL_LOADER OpenCL)
