igt_layer(remote .)
target_link_libraries(igt_remote PUBLIC igt_cli)
igt_optimise_lightly(igt_remote)
