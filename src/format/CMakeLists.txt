igt_layer(format .)
target_link_libraries(igt_format PUBLIC igt_stacks PRIVATE dep::zstd dep::xxhash)
