igt_layer(model .)
target_link_libraries(igt_model PUBLIC igt_format)
