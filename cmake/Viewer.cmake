# Builds viewer/ into one page, IGT_VIEWER_PAGE. Without Node it is empty, and the rest still builds.
option(BUILD_VIEWER "Build the page of igt view and of .html reports" ON)
set(IGT_VIEWER_PAGE "${PROJECT_BINARY_DIR}/viewer/none.html")
if(NOT EXISTS "${IGT_VIEWER_PAGE}")
  file(WRITE "${IGT_VIEWER_PAGE}" "")
endif()
add_custom_target(viewer)

if(BUILD_VIEWER)
  set(folder "${PROJECT_SOURCE_DIR}/viewer")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/package-lock.json")
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/viewer-deps" RESULT_VARIABLE failed)
  if(failed)
    message(WARNING "Building without the viewer. scripts/install-deps installs Node for it.")
  else()
    set(IGT_VIEWER_PAGE "${PROJECT_BINARY_DIR}/viewer/page/index.html")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/src/*")
    add_custom_command(OUTPUT "${IGT_VIEWER_PAGE}" VERBATIM WORKING_DIRECTORY "${folder}"
      DEPENDS ${sources} "${folder}/vite.config.ts" "${folder}/package-lock.json"
      COMMAND node node_modules/vite/bin/vite.js build --logLevel warn
              --outDir "${PROJECT_BINARY_DIR}/viewer/page")
    add_custom_target(viewer-page DEPENDS "${IGT_VIEWER_PAGE}")
    add_dependencies(viewer viewer-page)
  endif()
endif()
