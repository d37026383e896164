add_library(igt-api SHARED igt_api.cpp)
add_library(igt-api-static STATIC igt_api.cpp)
foreach(target igt-api igt-api-static)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                              "$<INSTALL_INTERFACE:include>")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:igt_options> ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -fno-exceptions)  # so that C programs can link it
  set_target_properties(${target} PROPERTIES OUTPUT_NAME igt-api
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
                        ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endforeach()
set_target_properties(igt-api PROPERTIES SOVERSION 1)
target_link_options(igt-api PRIVATE LINKER:--as-needed)

set_target_properties(igt-api PROPERTIES EXPORT_NAME api)
set_target_properties(igt-api-static PROPERTIES EXPORT_NAME api-static)
install(TARGETS igt-api igt-api-static EXPORT igt DESTINATION lib)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/igt" DESTINATION include)
