igt_layer(present .)
target_link_libraries(igt_present PUBLIC igt_analysis PRIVATE dep::event dep::rapidjson dep::zlib dep::zstd)
add_dependencies(igt_present viewer)
set_source_files_properties(html.cpp PROPERTIES OBJECT_DEPENDS "${IGT_VIEWER_PAGE}"
                            COMPILE_DEFINITIONS "IGT_VIEWER_PAGE=\"${IGT_VIEWER_PAGE}\"")
