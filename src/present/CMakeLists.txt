igt_layer(present csv.cpp json.cpp junit.cpp live_curves.cpp markdown.cpp
          prometheus.cpp render.cpp shorten.cpp text.cpp)
target_link_libraries(igt_present PUBLIC igt_analysis PRIVATE dep::rapidjson)
