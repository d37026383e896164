igt_layer(record .)
target_link_libraries(igt_record PUBLIC igt_model)
