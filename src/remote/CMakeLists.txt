igt_layer(remote .)
target_link_libraries(igt_remote PUBLIC igt_cli)
