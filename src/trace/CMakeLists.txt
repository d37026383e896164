igt_layer(trace .)
target_link_libraries(igt_trace PUBLIC igt_model dep::sqlite
                                PRIVATE dep::protozero dep::rapidjson dep::zlib)
