igt_layer(present csv.cpp json.cpp live_curves.cpp prometheus.cpp render.cpp shorten.cpp text.cpp)
target_link_libraries(igt_present PUBLIC igt_analysis PRIVATE dep::rapidjson)
