set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

add_subdirectory(unit)
add_subdirectory(fuzz)
add_subdirectory(programs)
add_subdirectory(gpu/programs)

find_library(IGT_CUPTI_LIBRARY cupti HINTS "${IGT_CUPTI_INCLUDE}/.." PATH_SUFFIXES lib lib64)
if(IGT_HAS_COUNTERS AND IGT_CUPTI_LIBRARY)
  add_library(refusing_cupti MODULE gpu/programs/refusing_cupti.cpp)
  target_link_libraries(refusing_cupti PRIVATE -Wl,--no-as-needed "${IGT_CUPTI_LIBRARY}"
                        ${CMAKE_DL_LIBS})
endif()
