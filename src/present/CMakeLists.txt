igt_layer(present csv.cpp html.cpp json.cpp junit.cpp live_curves.cpp markdown.cpp
          prometheus.cpp render.cpp shorten.cpp text.cpp)
target_link_libraries(igt_present PUBLIC igt_analysis PRIVATE dep::rapidjson dep::zlib)
add_dependencies(igt_present viewer)
set_source_files_properties(html.cpp PROPERTIES OBJECT_DEPENDS "${IGT_VIEWER_PAGE}"
                            COMPILE_DEFINITIONS "IGT_VIEWER_PAGE=\"${IGT_VIEWER_PAGE}\"")

igt_layer(http http_server.cpp)
target_link_libraries(igt_http PUBLIC igt_base PRIVATE dep::event)

igt_layer(view view/documents.cpp view/saved_report.cpp view/trace_view.cpp view/view_server.cpp)
target_link_libraries(igt_view PUBLIC igt_present igt_questions igt_http PRIVATE dep::rapidjson)
