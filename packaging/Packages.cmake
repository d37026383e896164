# 'cpack' makes a .deb for each of `packages`, and one tarball of them all.

# The licences of what is linked in, as the distribution states them.
foreach(library libbz2-dev libcli11-dev libdw-dev libevent-dev libfmt-dev libiberty-dev liblz4-dev
                liblzma-dev libmsgpack-cxx-dev libpcre2-dev libprotozero-dev libsqlite3-dev
                libtomlplusplus-dev libutf8proc-dev libxxhash-dev libzstd-dev ocl-icd-libopencl1
                rapidjson-dev zlib1g-dev libbsd-dev libmd-dev libedit-dev libncurses-dev)
  get_filename_component(licence /usr/share/doc/${library}/copyright REALPATH)
  install(FILES "${licence}" DESTINATION share/doc/igt/licences RENAME ${library}.txt OPTIONAL)
endforeach()

# So that the demo starts on a machine with no loader. Only the free one may be shipped.
find_file(IGT_FREE_LOADER libOpenCL.so.1 NO_DEFAULT_PATH
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(TARGET gaussian_demo AND IGT_FREE_LOADER)
  get_filename_component(loader "${IGT_FREE_LOADER}" REALPATH)
  install(FILES "${loader}" DESTINATION lib/igt/examples RENAME libOpenCL.so.1
          COMPONENT portable EXCLUDE_FROM_ALL)
  set(CPACK_IGT_ONLY_IN_TARBALL portable)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENTS_ALL ${packages})
set(CPACK_PACKAGE_FILE_NAME igt-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The igt maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU diagnosis toolkit for CUDA and OpenCL")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/ByGenerator.cmake")
# The demo keeps its lines, which igt mem shows.
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/Strip.cmake")
set(CPACK_IGT_STRIP "${CMAKE_STRIP}")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "igt-common (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_COMMON_PACKAGE_DEPENDS "libc6 (>= 2.34), ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_COMMON_PACKAGE_SUGGESTS "igt-prof, igt-mem, igt-kern, igt-power, pocl-opencl-icd")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/triggers" "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_COMMON_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_BINARY_DIR}/triggers")
set(CPACK_DEBIAN_COMMON_DESCRIPTION "The igt command, its readers of traces, the viewer and the C API.")
set(CPACK_DEBIAN_PROF_DESCRIPTION "Says where a program's time went: igt prof, attach, ctl, debug, nvprof.")
set(CPACK_DEBIAN_MEM_DESCRIPTION "Finds bad accesses and leaks of device memory: igt mem.")
set(CPACK_DEBIAN_KERN_DESCRIPTION "Reads kernel binaries, and checks launches: igt kern.")
set(CPACK_DEBIAN_POWER_DESCRIPTION "Records power, temperature, clocks and throttling: igt power.")
include(CPack)
